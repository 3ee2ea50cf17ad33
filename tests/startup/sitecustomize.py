"""Runs first in each Python process that a test starts, and makes its garbage collector lazy.

The collector otherwise walks the objects of torch, transformers and Lightning again and again
while they are imported, and once more at exit.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
