"""NumPy's float32 to float16 as a program: raw inputs on stdin, raw outputs on stdout.

exactile check --from float32 --to float16 --command 'python3 numpy_cast.py'
"""

import sys

import numpy as np

with np.errstate(all="ignore"):
    sys.stdout.buffer.write(np.frombuffer(sys.stdin.buffer.read(), np.float32).astype(np.float16).tobytes())
