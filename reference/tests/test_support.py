import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import ml_dtypes  # noqa: F401 (it gives NumPy the names of our formats)
import numpy as np


def codes(array):
    """An array's bits, as a .npy file of ours holds them."""
    bits = np.asarray(array).view(f"u{array.dtype.itemsize}")
    narrow = {"int2": 3, "uint2": 3, "int4": 15, "uint4": 15}
    return bits & narrow.get(array.dtype.name, np.iinfo(bits.dtype).max)


class PeerTest(unittest.TestCase):
    """Sets the binary that $EXACTILE names against an outside implementation."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def exactile(self, *words):
        command = [os.environ["EXACTILE"], *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")

    def save(self, name, array):
        stored = array if array.dtype.kind in "iu" or array.dtype.name in ("float16", "float32", "float64") else None
        np.save(self.folder / f"{name}.npy", codes(array) if stored is None else stored)
        return f"{name}.npy"

    def run_op(self, op, **keys):
        """The codes of each output, once the native engine has given the same as the reference."""
        words = []
        for key, value in keys.items():
            is_tensor = isinstance(value, np.ndarray | np.generic)
            words += (
                [f"{key}={self.save(key, value)}", f"{key}.format={value.dtype.name}"]
                if is_tensor
                else [f"{key}={value}"]
            )
        outputs = []
        for engine in ("reference", "native"):
            self.exactile("run", op, *words, "--engine", engine, "--out", f"{op}-{engine}")
            outputs.append({path.stem: codes(np.load(path)) for path in (self.folder / f"{op}-{engine}").glob("*.npy")})
        for name, expected in outputs[0].items():
            np.testing.assert_array_equal(outputs[1][name], expected, f"the native {name} of {op}", strict=True)
        return outputs[0]

    def assert_same(self, ours, theirs):
        """Bit for bit, except that any NaN matches any NaN."""
        self.assertEqual(ours.shape, theirs.shape)
        both_nan = np.isnan(ours.view(theirs.dtype).astype(float)) & np.isnan(theirs.astype(float))
        np.testing.assert_array_equal(ours[~both_nan], codes(theirs)[~both_nan])
