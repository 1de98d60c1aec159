"""Events to facts. Nothing here does I/O, apart from loading shipped weights."""

import os

# The matrices are small, and idle BLAS threads would spin beside the user's work. It is set here
# because numpy reads it once, when the first module of this package imports it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
