"""What `import pycuda` finds in a child process. It puts the adapter in its own place."""

import sys

import hotkiln.pycuda

del sys.modules[__name__]
hotkiln.pycuda.install()
