"""Times whole calls of `exactile.convert` on 64 elements. The C++ work is inside, so each bounds what Python adds."""

import importlib.util
import timeit
from typing import Any

import ml_dtypes
import numpy as np

import exactile

CALLS = 2000


def cases() -> dict[str, tuple[Any, Any]]:
    x = np.linspace(-500, 500, 64, dtype=np.float32)
    found = {"NumPy": (x, None), "NumPy, out=": (x, np.empty(64, np.uint8))}
    found["ml_dtypes"] = x.astype(ml_dtypes.bfloat16), None
    if importlib.util.find_spec("torch"):
        import torch

        found["PyTorch"] = torch.from_numpy(x), None
        found["PyTorch, out="] = torch.from_numpy(x), torch.empty(64, dtype=torch.float8_e4m3fn)
    return found


if __name__ == "__main__":
    for name, (x, out) in cases().items():
        names = {"convert": exactile.convert, "x": x, "out": out}
        times = timeit.repeat("convert(x, 'float8_e4m3fn', out=out)", globals=names, number=CALLS, repeat=50)
        print(f"{name:<14} {1e6 * min(times) / CALLS:.2f} microseconds a call, best of {len(times)}")
