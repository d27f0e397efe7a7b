import resource

import numpy as np
from test_support import ROOT, PackageTest

import exactile
from exactile import ConformanceError, InputError, ops

RECORDED = ROOT / "properties/tests/rowwise"


class Ops(PackageTest):
    def test_every_op_gives_what_the_command_does(self):
        listed = [line.split()[0] for line in self.exactile("list", "ops").splitlines()[1::2]]
        self.assertEqual(dir(ops), sorted(listed))
        for name, seed in ((name, seed) for name in listed for seed in (1, 2)):
            case = exactile.draw_case(name, seed)
            formats = case.pop("formats")
            words = [f"{key}={value}" for key, value in case.items() if key not in formats]
            for key, format in formats.items():
                has_dtype = case[key].dtype.isbuiltin == 1
                np.save(
                    self.folder / f"{key}.npy", case[key] if has_dtype else case[key].view(f"u{case[key].itemsize}")
                )
                words += [f"{key}={key}.npy", f"{key}.format={format}"]
            self.exactile("run", name, *words, "--engine", "reference", "--out", "run")
            for engine in ("native", "simulator", "reference"):
                with self.subTest(name, seed=seed, engine=engine):
                    outputs = exactile.run(name, engine=engine, formats=formats, **case)
                    self.assertEqual(bool(outputs.report), engine == "simulator")
                    for key, array in outputs.arrays.items():
                        expected = np.load(self.folder / f"run/{key}.npy")
                        self.assert_same_bits(array.view(expected.dtype), expected)

    def test_it_agrees_with_a_recording_of_pytorch(self):
        x = np.load(RECORDED / "q8_ordinary_c33_input.npy")
        for layout in (x, np.asfortranarray(x), x.astype(">f4")):
            packed = ops.rowwise_quantize(layout, layout="uint8_fused", profile="pytorch")
            self.assert_same_bits(packed, np.load(RECORDED / "q8_ordinary_c33_packed.npy"))

    def test_an_op_that_works_in_place_leaves_the_callers_array_alone(self):
        data = np.arange(12, dtype=np.float32)
        out = ops.broadcast_inner(data, np.float32([2, 4]), operation="multiply", in_place=True)
        np.testing.assert_array_equal(out, np.arange(12) * np.tile([2, 4], 6))
        np.testing.assert_array_equal(data, np.arange(12))

    def test_out_is_filled_and_may_be_the_input_that_is_updated(self):
        data, b = np.arange(12, dtype=np.float32), np.float32([2, 4])
        expected = np.arange(12) * np.tile([2, 4], 6)
        for out in (np.empty(12, np.float32), data):
            self.assertIs(ops.broadcast_inner(data, b, operation="multiply", in_place=True, out=out), out)
            np.testing.assert_array_equal(out, expected)

    def test_a_bad_out_is_refused(self):
        memory, b = np.ones(24, np.float32), np.float32([2, 4])
        for out, keys, words in (
            (memory[:12], {"in_place": False}, "overlaps data"),
            (memory[4:16], {"in_place": True}, "overlaps data"),
            (memory[::2], {}, "contiguous"),
            (np.empty(13, np.float32), {}, "must have"),
            ({"scale": b}, {}, "keys out"),
            (memory[12:], {"engine": "reference"}, "native"),
        ):
            self.assertRaisesRegex(InputError, words, ops.broadcast_inner, memory[:12], b, out=out, **keys)
        np.testing.assert_array_equal(memory, 1)

    def test_a_second_call_reads_its_own_arrays(self):
        same = np.float32([2, 4])
        np.testing.assert_array_equal(ops.broadcast_inner(same, same), [1, 1])
        np.testing.assert_array_equal(ops.broadcast_inner(np.float32([6, 6]), same), [3, 1.5])

    def test_a_contiguous_input_is_not_copied(self):
        x = np.zeros((1 << 14, 1 << 12), np.float32)  # its pages take no memory until they are written
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        ops.rowwise_quantize(x, layout="uint4_fused")
        self.assertLess(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before), x.nbytes / 2)

    def test_a_fault_on_the_simulator_is_raised_and_replays(self):
        packed = ops.pack_int4(np.ones((1, 16), np.float16), group_size=16)
        tensors = [np.ones((1, 1, 6), np.int16), packed["scale"], packed["bias"]]
        with self.assertRaisesRegex(ConformanceError, "never-written") as caught:
            ops.decompress_int4(*tensors, engine="simulator", planner="published")
        caught.exception.report.write(self.folder)
        self.exactile("replay", next((self.folder / "failures").iterdir()), status=1)

    def test_bits_above_a_code_are_refused(self):
        keys = {"scale": np.uint8([127]), "formats": {"x": "float4_e2m1fn", "scale": "float8_e8m0fnu"}}
        for engine in ("native", "simulator", "reference"):
            x = np.full(32, 0x2, np.uint8)
            np.testing.assert_array_equal(ops.mx_dequantize(x, engine=engine, **keys), 1)
            x[-1] = 0x22
            self.assertRaisesRegex(InputError, "x holds 0x22", ops.mx_dequantize, x, engine=engine, **keys)

    def test_ctrl_c_is_answered(self):
        x = np.ones((1 << 10, 1 << 12), np.float32)
        self.assert_interrupted(lambda: ops.rowwise_quantize(x, layout="uint8_fused", engine="reference"))

    def test_bad_input_names_its_cause(self):
        x = np.ones((2, 4), np.float32)
        self.assertRaisesRegex(AttributeError, "choose from decompress_int4", getattr, ops, "matmul")
        self.assertRaisesRegex(TypeError, "needs b", ops.broadcast_inner, x)
        self.assertRaisesRegex(TypeError, "no key 'layuot'", ops.rowwise_quantize, x, layuot="uint8_fused")
        self.assertRaisesRegex(InputError, "needs a value for layout", ops.rowwise_quantize, x)
        self.assertRaisesRegex(InputError, "not int64", ops.rowwise_quantize, [[1]], layout="uint8_fused")
        self.assertRaisesRegex(InputError, "unknown engine", ops.rowwise_quantize, x, engine="gpu")
        self.assertRaisesRegex(InputError, "seed must be", exactile.draw_case, "pack_int4", -1)
