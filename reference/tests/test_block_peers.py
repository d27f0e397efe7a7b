"""The MX formats and NVFP4 against torchao and gfloat."""

import itertools

import gfloat
import gfloat.formats
import numpy as np
import torch
from test_support import PeerTest
from torchao.prototype.mx_formats import constants, mx_tensor, nvfp4_tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode

# Our name: the element's, torchao's and gfloat's, and the largest element.
FORMATS = {
    "mxfp8_e4m3": ("float8_e4m3fn", torch.float8_e4m3fn, gfloat.formats.format_info_mxfp8_e4m3, 448),
    "mxfp8_e5m2": ("float8_e5m2", torch.float8_e5m2, gfloat.formats.format_info_mxfp8_e5m2, 57344),
    "mxfp6_e2m3": ("float6_e2m3fn", constants.DTYPE_FP6_E2M3, gfloat.formats.format_info_mxfp6_e2m3, 7.5),
    "mxfp6_e3m2": ("float6_e3m2fn", constants.DTYPE_FP6_E3M2, gfloat.formats.format_info_mxfp6_e3m2, 28),
    "mxfp4": ("float4_e2m1fn", torch.float4_e2m1fn_x2, gfloat.formats.format_info_mxfp4_e2m1, 6),
    "mxint8": ("int8", None, gfloat.formats.format_info_mxint8, 127 / 64),
}


def blocks(count, lowest=-149, highest=125):
    """Finite rows of 32 at any scale: half bell-shaped, and half a few codes from a short mantissa, so full of ties."""
    random = np.random.default_rng(1)
    bell = random.standard_normal((count, 32)).clip(-3.9, 3.9)
    short = random.integers(-127, 128, (count, 32)) / 32 * 2.0 ** -random.integers(0, 2, (count, 32))
    x = np.where(random.random((count, 1)) < 0.5, bell, short) * 2.0 ** random.integers(lowest, highest + 1, (count, 1))
    x = x.astype(np.float32)
    nudge = random.integers(-1, 2, x.shape) * (random.random((count, 1)) < 0.3) * (x != 0)
    x = (x.view(np.int32) + nudge.astype(np.int32)).view(np.float32)
    x[0] = 0
    return x


def as_numpy(tensor):
    return tensor.view(torch.int16).numpy().view("bfloat16") if tensor.dtype == torch.bfloat16 else tensor.numpy()


def one_a_byte(data, shape):
    packed = data.view(torch.uint8).numpy()
    return packed if packed.shape == shape else np.stack([packed & 15, packed >> 4], -1).reshape(shape)


class BlockPeers(PeerTest):
    def test_mx_matches_torchao(self):
        tally = {"equal": 0, "least scale": 0, "rceil boundary": 0}
        for name, mode, dtype in itertools.product(
            list(FORMATS)[:5], ScaleCalculationMode, (torch.float32, torch.bfloat16)
        ):
            element, theirs, _, largest = FORMATS[name]
            with self.subTest(f"{name} {mode.name} {dtype}"):
                x = torch.from_numpy(blocks(20_000)).to(dtype)
                scale, data = mx_tensor.to_mx(x, theirs, 32, mode)
                ours = self.run_op("mx_quantize", x=as_numpy(x), format=name, scale_rule=mode.name)
                their_scales, their_codes = scale.view(torch.uint8).numpy(), one_a_byte(data, x.shape)

                # Under RCEIL this torchao takes ceil(log2(amax / largest)) in float32, which loses the last bits.
                ratio = np.log2(x.double().abs().amax(1).numpy().clip(1e-300) / largest)
                is_close = (mode.name == "RCEIL") & (np.abs(ratio - ratio.round()) < 2**-16)
                boundary = is_close & (ours["scale"] != their_scales)[:, 0]
                np.testing.assert_array_equal(ours["scale"][~boundary], their_scales[~boundary])
                # Under scale code 0, which means 2^-127, torchao divides by 2^-126, or under RCEIL by 1.
                least = (their_scales[:, 0] == 0) & (ours["out"] != their_codes).any(1) & ~boundary
                divided = x[least].double().numpy() * (1 if mode.name == "RCEIL" else 2.0**126)
                np.testing.assert_array_equal(
                    their_codes[least], divided.astype(np.float32).astype(element).view(np.uint8)
                )
                same = ~boundary & ~least
                np.testing.assert_array_equal(ours["out"][same], their_codes[same])
                for key, rows in zip(tally, (same, least, boundary), strict=True):
                    tally[key] += int(rows.sum())

                decoded = self.run_op(
                    "mx_dequantize", x=their_codes.view(element), scale=their_scales, to=str(dtype)[6:]
                )
                self.assert_same(decoded["out"], as_numpy(mx_tensor.to_dtype(data, scale, theirs, 32, dtype)))
        print("MX blocks against torchao:", tally)
        self.assertGreater(tally["equal"], 0.85 * sum(tally.values()))

    def test_mx_matches_gfloat_down_to_the_least_scale(self):
        modes = {"nearest-even": "TiesToEven", "nearest-away": "TiesToAway", "toward-zero": "TowardZero"}
        x = blocks(500)
        for (name, (element, _, info, _)), mode in itertools.product(FORMATS.items(), modes):
            with self.subTest(f"{name} {mode}"):
                expected = []
                for block in x.astype(np.float64):
                    scale = float(gfloat.compute_scale_amax(info.etype.emax, block))
                    expected.append(
                        list(gfloat.encode_block(info, scale, block / scale, gfloat.RoundMode[modes[mode]]))
                    )
                ours = self.run_op("mx_quantize", x=x, format=name, round=mode)
                np.testing.assert_array_equal(np.hstack([ours["scale"], ours["out"]]), expected)
                decoded = self.run_op("mx_dequantize", x=ours["out"].view(element), scale=ours["scale"])
                values = [list(gfloat.decode_block(info, block)) for block in expected]
                self.assert_same(decoded["out"], np.array(values, np.float32))

    def test_nvfp4_matches_torchao(self):
        for levels, dtype, highest in itertools.product(
            ("found", "given", "one"), (torch.float32, torch.bfloat16), (-60, 0, 12, 90)
        ):
            with self.subTest(f"{levels} {dtype} {highest}"):
                x = torch.from_numpy(blocks(20_000, highest - 24, highest)).to(dtype)
                found = nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())
                g = {"found": found, "given": found * 0.3, "one": None}[levels]
                keys = {"tensor_scale": g.numpy()} if levels == "given" else {"two_level": levels == "found"}
                ours = self.run_op("nvfp4_quantize", x=as_numpy(x), **keys)
                theirs = nvfp4_tensor.NVFP4Tensor.to_nvfp4(x, per_tensor_scale=g)
                np.testing.assert_array_equal(ours["scale"], theirs.scale.view(torch.uint8).numpy())
                np.testing.assert_array_equal(ours["out"], one_a_byte(theirs.qdata, x.shape))
                self.assertEqual(ours["tensor_scale"].view(np.float32), 1 if g is None else g.item())
                decoded = self.run_op(
                    "nvfp4_dequantize",
                    x=ours["out"].view("float4_e2m1fn"),
                    scale=ours["scale"],
                    tensor_scale=ours["tensor_scale"].view(np.float32),
                    to=str(dtype)[6:],
                )
                self.assert_same(decoded["out"], as_numpy(theirs.dequantize(dtype)))
