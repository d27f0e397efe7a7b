"""Every weight of a real checkpoint, read straight from its safetensors file, on both engines."""

import filecmp
import math

from huggingface_hub import hf_hub_download
from safetensors import safe_open
from test_support import PeerTest


class Checkpoint(PeerTest):
    @classmethod
    def setUpClass(cls):
        cls.path = hf_hub_download("distilbert/distilgpt2", "model.safetensors")

    def weights(self):
        with safe_open(self.path, "numpy") as file:
            shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
        self.assertGreater(len(shapes), 70)
        return {f"{self.path}:{name}": shape for name, shape in shapes.items()}

    def test_to_fp8(self):
        for weight in self.weights():
            with self.subTest(weight):
                for engine in ("reference", "native"):
                    self.exactile(
                        "convert",
                        "--from",
                        "float32",
                        "--to",
                        "float8_e4m3fn",
                        "--saturate",
                        "--engine",
                        engine,
                        weight,
                        f"{engine}.npy",
                    )
                self.assertTrue(filecmp.cmp(self.folder / "reference.npy", self.folder / "native.npy", shallow=False))

    def test_to_4_bit_groups(self):
        for weight, shape in self.weights().items():
            with self.subTest(weight):
                as_matrix = {"x.shape": f"{math.prod(shape[:-1])},{shape[-1]}"}
                self.assertEqual(4 * self.run_op("pack_int4", x=weight, **as_matrix)["out"].size, math.prod(shape))

    def test_to_mxfp4(self):
        for weight, shape in self.weights().items():
            with self.subTest(weight):
                self.assertEqual(list(self.run_op("mx_quantize", x=weight, format="mxfp4")["out"].shape), shape)
