import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
from test_support import PackageTest

import exactile
from exactile import InputError, convert

E4M3 = ml_dtypes.float8_e4m3fn
VALUES = (50 * np.random.default_rng(1).standard_normal((6, 10, 35))).astype(np.float32)


class Convert(PackageTest):
    def test_it_agrees_with_numpy_and_ml_dtypes(self):
        for dtype in (np.float16, np.float64, ml_dtypes.bfloat16, E4M3, ml_dtypes.float4_e2m1fn):
            expected = VALUES.astype(dtype)
            for engine in ("native", "reference"):
                self.assert_same_bits(convert(VALUES, dtype, engine=engine), expected)
                self.assert_same_bits(convert(expected, "f32", engine=engine), expected.astype(np.float32))

    def test_options_reach_the_conversion(self):
        self.assertEqual(convert(1 + 2**-4 + 2**-40, "e4m3fn"), 1.125)
        self.assertEqual(convert([1.1, 1e9], "e4m3fn", round="down", saturate=True).tolist(), [1, 448])
        self.assertEqual(convert([-2.5, 3.5, 9], "int4").tolist(), [-2, 4, 7])
        self.assertEqual(convert(np.int16(200), "int8", profile="onnx-19"), -56)
        codes = convert([8.0], "quarter_f143", scale=3)
        self.assert_same_bits(codes, np.array([0x40], np.uint8))
        self.assertEqual(convert(codes, float, source="quarter_f143@-1"), 0.5)

    def test_any_layout_gives_the_same_values(self):
        unaligned = np.frombuffer(b"." + VALUES.tobytes(), np.float32, offset=1)
        layouts = [VALUES.T, VALUES[::2, ::-1, 1:], VALUES.astype(">f4"), unaligned, VALUES[:0], VALUES[0, 0, 0, ...]]
        for x in [*layouts, np.broadcast_to(VALUES[0, 0], (3, 35))]:
            self.assert_same_bits(convert(x, E4M3), x.astype(np.float32).astype(E4M3))

    def test_out_may_be_strided_swapped_or_the_input_itself(self):
        expected = VALUES.astype(np.float16)
        wide = np.zeros((6, 10, 70), np.float16)
        for out in (np.empty_like(expected), wide[..., ::2], np.empty(VALUES.shape, ">f2")):
            self.assertIs(convert(VALUES, "float16", out=out), out)
            np.testing.assert_array_equal(out, expected)
        self.assertFalse(wide[..., 1::2].any())
        shared = np.zeros(expected.size, np.float32)
        halves = shared.view(np.float16)[: expected.size]
        halves[:] = expected.ravel()
        np.testing.assert_array_equal(convert(halves, "float32", out=shared), expected.ravel())

    def test_a_contiguous_input_is_not_copied(self):
        x = np.ones((1024, 1024), np.float32)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for layout in (x, x.T, np.frombuffer(x.data.toreadonly(), np.float32)):
            convert(layout, E4M3, threads=2)
        self.assertLess(tracemalloc.get_traced_memory()[1], x.nbytes / 2)

    def test_stochastic_rounding_takes_given_or_seeded_bits(self):
        options = {"round": "stochastic", "random_bits": 2}
        self.assertEqual(convert([2.25] * 4, "int8", random=[0, 1, 2, 3], **options).tolist(), [2, 2, 2, 3])
        x = np.tile(VALUES.ravel(), 600)
        np.save(self.folder / "x.npy", x)
        command = "convert --from f32 --to int8 --round stochastic --random-bits 2 --seed 7 x.npy y.npy"
        self.exactile(*command.split())
        self.assert_same_bits(convert(x, "int8", seed=7, **options), np.load(self.folder / "y.npy"))

    def test_a_format_file_is_read_afresh(self):
        file = self.folder / "mine.toml"
        for bias in (3, 4):
            file.write_text(f"exponent_bits = 3\nmantissa_bits = 2\nbias = {bias}\nspecials = 'none'")
            self.assertEqual(convert(1.0, file), bias << 2)

    def test_the_spare_bits_of_an_ml_dtypes_integer_are_no_part_of_it(self):
        x = np.tile(np.array([0xFF, 0xF8, 0x17], np.uint8), 50).view(ml_dtypes.int4)
        for engine in ("native", "reference"):
            for to in ("int8", "float32", "bfloat16"):
                self.assertEqual(convert(x, to, engine=engine).tolist(), [-1, -8, 7] * 50)
            doubled = exactile.run("dequantize_linear", x=x, scale=np.float32(2), engine=engine).out
            self.assertEqual(doubled.tolist(), [-2, -16, 14] * 50)

    def test_bits_above_a_code_are_refused(self):
        for source, dtype, bits, one in [
            ("float4_e2m1fn", "u1", 4, 0x2),
            ("float6_e3m2fn", "i1", 6, 0xC),
            ("tf32:e8m10b127:ieee", ">u4", 19, 127 << 10),
        ]:
            self.assertEqual(convert(np.array([one], dtype), "float32", source=source), 1)
            self.assertEqual(convert(np.array([], dtype), "float32", source=source).size, 0)
            for place in range(131):
                codes = np.full(131, one, dtype)
                codes[place] |= 1 << bits
                self.assertRaisesRegex(InputError, f"bits above the {bits}", convert, codes, "float32", source=source)
        packed = np.array([0x22], np.uint8).view(ml_dtypes.float4_e2m1fn)
        self.assertRaisesRegex(InputError, "x holds 0x22", convert, packed, "float32")

    def test_bad_input_names_its_cause(self):
        frozen = np.frombuffer(bytes(VALUES.size), np.uint8).reshape(VALUES.shape)
        for error, cause, options in [
            (InputError, "unknown format 'float9'", {"to": "float9"}),
            (InputError, "unknown rounding mode", {"round": "closest"}),
            (InputError, "threads must be", {"threads": 0}),
            (InputError, "threads must be", {"threads": 1.5}),
            (InputError, "seed must be a whole number from 0 to 18446744073709551615, not -1", {"seed": -1}),
            (InputError, "seed must be", {"seed": None}),
            (InputError, "random_bits must be", {"round": "stochastic", "random_bits": 1 << 40}),
            (InputError, "exactly one quarter", {"scale": 2}),
            (InputError, "random_bits needs", {"random_bits": 2}),
            (InputError, "does not fit", {"round": "stochastic", "random": np.full(VALUES.shape, 1 << 16)}),
            (InputError, r"out has shape \(3,\)", {"out": np.empty(3, E4M3)}),
            (ValueError, "read-only", {"out": frozen}),
            (TypeError, "out has dtype float8_e5m2", {"out": np.empty(VALUES.shape, ml_dtypes.float8_e5m2)}),
            (TypeError, "x has dtype float32, but must hold bfloat16", {"source": "bfloat16"}),
            (TypeError, "x has dtype complex128", {"x": [1j]}),
            (TypeError, "x has dtype object", {"x": np.array([None]), "source": "float64"}),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                convert(**{"x": VALUES, "to": E4M3, **options})

    def test_ctrl_c_stops_it(self):
        x = np.zeros(1 << 28, np.uint8)
        out = np.zeros(x.size, np.uint8)
        x[-1] = 1
        self.assert_interrupted(lambda: convert(x, "hifloat8", engine="reference", out=out))
        self.assertEqual(out[-1], 0)

    def test_it_lists_what_the_command_does(self):
        listed = self.exactile("list", "formats", "profiles").splitlines()
        names = [line.split()[0] for line in listed if line.startswith(" ")]
        self.assertEqual(exactile.formats() + exactile.profiles(), names)
        version = subprocess.check_output([sys.executable, "-m", "exactile", "--version"], text=True)
        self.assertEqual(version.split(), ["exactile", exactile.__version__])
