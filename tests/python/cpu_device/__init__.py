"""What the CPU device promises beyond agreeing with a GPU. These run on it on every machine."""
