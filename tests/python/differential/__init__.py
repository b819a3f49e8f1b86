"""A corpus of kernels on which the CPU device must agree with a GPU."""
