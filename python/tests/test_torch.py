"""PyTorch is too large to install for every run, so these skip without it. `./dev audit` runs them."""

import importlib.util
import unittest

import numpy as np

from exactile import InputError, assert_conforms, check, convert, ops

if importlib.util.find_spec("torch"):
    import torch


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class Tensors(unittest.TestCase):
    def setUp(self):
        self.x = 50 * torch.randn(6, 70, generator=torch.Generator().manual_seed(1))

    def assert_same_bits(self, actual, expected):
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
        self.assertTrue(torch.equal(actual.float(), expected.float()))

    def test_any_layout_converts_as_pytorch_does(self):
        negated = torch.complex(self.x[:1, :1], self.x[:1, :1]).conj().imag
        for x in (self.x, self.x.T, self.x[1:, ::3], self.x[2:], self.x[:0], self.x[0, 0], negated):
            for dtype in (torch.bfloat16, torch.float8_e4m3fn):
                self.assert_same_bits(convert(x, dtype), x.to(dtype))
                self.assert_same_bits(convert(x.to(dtype), "float32"), x.to(dtype).float())
        self.assert_same_bits(convert(torch.nn.Parameter(self.x), "float16"), self.x.half())

    def test_a_format_that_pytorch_lacks_comes_back_as_codes(self):
        self.assert_same_bits(
            convert(torch.tensor([6.0, -1]), "float4_e2m1fn"), torch.tensor([7, 10], dtype=torch.uint8)
        )

    def test_packed_codes_are_refused(self):
        codes = torch.tensor([7, 10], dtype=torch.uint8)
        self.assertEqual(convert(codes, "float32", source="float4_e2m1fn").tolist(), [6, -1])
        self.assertRaisesRegex(InputError, "bits above", convert, codes | 0xA0, "float32", source="float4_e2m1fn")

    def test_out_is_written_in_place(self):
        for out in (torch.empty(6, 70, dtype=torch.bfloat16), torch.empty(70, 6, dtype=torch.bfloat16).T):
            self.assertIs(convert(self.x, "bfloat16", out=out), out)
            self.assert_same_bits(out, self.x.bfloat16())

    def test_a_tensor_elsewhere_is_refused(self):
        self.assertRaisesRegex(InputError, "x is on meta", convert, self.x.to("meta"), "float16")

    def test_check_passes_tensors(self):
        assert_conforms(lambda x: x.to(torch.float8_e5m2), torch.bfloat16, torch.float8_e5m2, arrays="torch")
        report = check(lambda x: x.half().bfloat16(), "float32", "bfloat16", arrays="torch")
        self.assertIn("double-rounding", [finding.cause for finding in report.findings])

    def test_an_op_returns_tensors(self):
        packed = ops.rowwise_quantize(self.x, layout="uint8_fused", profile="pytorch")
        np.testing.assert_array_equal(packed, torch.ops.quantized.embedding_bag_byte_prepack(self.x))
        self.assertIsInstance(packed, torch.Tensor)
