import os

from hypothesis import settings

# Test processes run side by side, and BLAS's idle threads spin. Set before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
