import itertools
import json
import pickle
import threading

import ml_dtypes
import numpy as np
from test_support import PackageTest

from exactile import (
    ConformanceError,
    InputError,
    assert_conforms,
    assert_op_conforms,
    check,
    check_op,
    ops,
    write_reports,
)

E4M3 = ml_dtypes.float8_e4m3fn


def truncate(x):
    return np.where(np.isnan(x), 0x7FC0, x.view(np.uint32) >> 16).astype(np.uint16)


def is_ordinary(y):
    return (np.abs(y) > 1e-30) & (np.abs(y) < 1e30)


class Check(PackageTest):
    def test_only_an_ml_dtypes_integer_may_have_spare_bits_set(self):
        def to_bytes(x):
            return np.clip(np.rint(np.nan_to_num(x)), -8, 7).astype(np.int8)

        self.assertTrue(check(lambda x: to_bytes(x).view(ml_dtypes.int4), "float32", "int4"))
        self.assertFalse(check(lambda x: to_bytes(x).view(np.uint8), "float32", "int4"))

    def test_a_right_cast_conforms(self):
        report = assert_conforms(lambda x: x.astype(E4M3), source="float16", to=E4M3)
        self.assertTrue(report.ok and report)
        self.assertEqual((report.evidence.kind, report.evidence.cases, report.findings), ("exhaustive", 1 << 16, []))
        assert_conforms(truncate, "float32", "bfloat16", round="toward-zero")

    def test_a_wrong_one_is_diagnosed_and_replays(self):
        report = check(truncate, "float32", "bfloat16", meta={"build": 7})
        self.assertFalse(report.ok or report)
        (finding,) = report.findings
        self.assertEqual(finding.cause, "truncation")
        self.assertIn("0x00008001", finding.witness["input"])
        self.assertIn(0x8001, finding.ranges[0])
        self.assertIn("truncation", report.write(self.folder / "report").read_text())
        run = json.loads((self.folder / "report/results.json").read_text())
        self.assertEqual((run["label"], run["meta"]), ("truncate", {"build": "7"}))
        self.exactile("replay", f"report/{run['results'][0]['findings'][0]['replay']}", status=1)

    def test_the_assertion_carries_the_diagnosis(self):
        with self.assertRaisesRegex(ConformanceError, "double-rounding: rounds twice: first to float32") as caught:
            assert_conforms(lambda x: x.astype(np.float32).astype(E4M3), "float64", E4M3)
        self.assertFalse(caught.exception.report.ok)
        self.assertIn("double-rounding", str(pickle.loads(pickle.dumps(caught.exception))))

    def test_tails_and_alignments_reach_the_function(self):
        for spoils in (lambda x: x.size % 8 == 5, lambda x: x.ctypes.data % 64 == 12):
            report = check(lambda x, spoils=spoils: (-x if spoils(x) else x).astype(np.float16), "f32", "f16")
            self.assertEqual([finding.cause for finding in report.findings], ["position"])

    def test_a_costly_function_can_ask_for_few_calls(self):
        sizes = []
        assert_conforms(lambda x: sizes.append(x.size) or x.astype(E4M3), "float32", E4M3, few_calls=True)
        self.assertLess(len(sizes), 20)

    def test_the_function_may_keep_or_change_its_input(self):
        kept = []

        def clip_in_place(x):
            kept.append(x)
            return np.clip(x, -448, 448, out=x).astype(E4M3)

        assert_conforms(clip_in_place, "float32", E4M3, saturate=True)
        self.assertEqual(np.nanmax(np.concatenate(kept)), 448)

    def test_stochastic_rounding_gets_its_bits(self):
        def dither(x, random):
            return np.where(np.isnan(x), 0x7FC0, (x.view(np.uint32) + random) >> 16).astype(np.uint16)

        cast = {"source": "float32", "to": "bfloat16", "round": "stochastic"}
        assert_conforms(dither, **cast, random_argument=True)
        self.assertFalse(check(lambda x, random: dither(x, random >> 1), **cast, random_argument=True))

        draws = np.random.default_rng(1)
        assert_conforms(lambda x: dither(x, draws.integers(1 << 16, size=x.size, dtype=np.uint32)), **cast)
        self.assertFalse(check(lambda x: dither(x, draws.integers(1 << 15, size=x.size, dtype=np.uint32)), **cast))

    def test_a_tolerance_or_a_waiver_is_on_the_record(self):
        self.assertIn("neighbour", str(assert_conforms(truncate, "float32", "bfloat16", tolerance="neighbour")))
        waivers = self.folder / "waivers.toml"
        waivers.write_text(
            "[[waiver]]\nid = 'W1'\nreason = 'r'\nexpires = 2999-01-01\ncheck = 'convert'\ncause = 'truncation'"
        )
        report = assert_conforms(truncate, "float32", "bfloat16", waivers=waivers)
        self.assertEqual((report.status, report.findings[0].waiver), ("waived", "W1"))

    def test_several_reports_become_one(self):
        reports = [check(truncate, "float32", "bfloat16", round=mode, few_calls=True) for mode in ("toward-zero", "up")]
        write_reports(self.folder, reports, "both")
        run = json.loads((self.folder / "results.json").read_text())
        self.assertEqual((run["label"], [result["status"] for result in run["results"]]), ("both", ["pass", "fail"]))

    def test_an_op_is_judged_on_the_cases_that_it_takes(self):
        def subject(divide):
            def op(data, b, slices, worklist=None, **_):
                if worklist is not None or data.size == 0:
                    return NotImplemented
                return divide(data.reshape(slices, -1, b.size // slices), b.reshape(slices, 1, -1)).reshape(data.shape)

            return op

        limits = {"operation": "divide", "data.format": np.float32}
        self.assertIn("declined", str(assert_op_conforms(subject(np.divide), "broadcast_inner", limits)))
        report = check_op(subject(lambda x, y: x * (1 / y)), "broadcast_inner", limits)
        self.assertEqual(report.findings[0].cause, "inexact-division")
        self.assertFalse(check_op(lambda **_: NotImplemented, "broadcast_inner"))
        self.assertRaisesRegex(InputError, "dictionary of bias, out, scale", check_op, lambda x, **_: x, "pack_int4")

    def add_with_waiver(self, spoil, cause):
        def add(data, b, **_):
            return spoil((data.reshape(-1, b.size) + b.ravel()).ravel()).reshape(data.shape)

        waivers = self.folder / "waivers.toml"
        waivers.write_text(f"[[waiver]]\nid = 'W'\nreason = 'r'\nexpires = 2999-01-01\ncheck = 'op'\ncause = '{cause}'")
        limits = {"operation": "add", "slices": 1, "worklist": "none", "data.format": "float32"}
        return check_op(add, "broadcast_inner", limits, waivers=waivers)

    def test_a_waived_fault_does_not_end_the_check_of_an_op(self):
        def step_off(y):
            return (y.view(np.uint32) ^ is_ordinary(y)).view(np.float32)

        report = self.add_with_waiver(step_off, "rounding")
        self.assertEqual((report.status, report.evidence.cases), ("waived", 400))
        self.assertIn("all but data.format=float32 unverified", str(report))
        calls = itertools.count()
        self.assertFalse(self.add_with_waiver(lambda y: step_off(y) if next(calls) < 100 else y * 3, "rounding"))

    def test_a_waiver_for_a_common_cause_does_not_cover_a_rare_one(self):
        calls = itertools.count()

        def spoil(y):
            if is_ordinary(y).any() and next(calls) == 0:
                y.view(np.uint32)[is_ordinary(y).argmax()] ^= 1
            return np.where(np.isnan(y), np.float32(0), y)

        report = self.add_with_waiver(spoil, "nan-handling")
        self.assertEqual({(f.cause, f.waiver) for f in report.findings}, {("nan-handling", "W"), ("rounding", None)})
        self.assertFalse(report)

    def test_a_tail_that_is_wrong_at_one_exponent(self):
        def cast(x):
            y = x.astype(np.float16)
            is_wrong = (np.arange(x.size) >= x.size // 8 * 8) & (x.view(np.uint32) >> 23 == 140)
            y.view(np.uint16)[is_wrong & (y > x)] -= 1
            return y

        self.assertEqual([finding.cause for finding in check(cast, "float32", "float16").findings], ["position"])

    def test_a_baseline_shows_an_op_that_declines_or_fails_more(self):
        def save(name, declines=0, fails=0):
            calls = itertools.count()

            def subject(x, **keys):
                turn = next(calls) % 8
                y = ops.rowwise_dequantize(x, **keys)
                return NotImplemented if turn < declines else np.full_like(y, 12345) if turn < fails else y

            check_op(subject, "rowwise_dequantize").write(self.folder / name)

        for fault, change in (("declines", "no longer covered"), ("fails", "newly failing")):
            save("less", **{fault: 2})
            save("more", **{fault: 6})
            self.assertIn(change, self.exactile("report", "more", "--baseline", "less", status=1))
            self.exactile("report", "more", "--baseline", "more")

    def test_real_sizes_keep_to_the_limits(self):
        for limits in ({}, {"layout": "uint8_fused"}):
            large = set()

            def decline(x, profile, layout, large=large, **_):
                if len(x) == 16384:
                    large.add((profile, layout))
                return NotImplemented

            check_op(decline, "rowwise_quantize", limits, full=True)
            self.assertEqual(large, {("glow", "uint8_fused"), ("glow", limits.get("layout", "uint4_fused_fp16"))})

    def test_a_sweep_stays_on_this_thread_and_passes_on_exceptions(self):
        threads = set()

        def cast(x):
            threads.add(threading.get_ident())
            if x.size > 1 and x[:2].view(np.uint32).tolist() == [1 << 24, (1 << 24) + 1] and x.size == 1 << 16:
                raise KeyError("far enough")
            return truncate(x)

        options = {"round": "toward-zero", "exhaustive": True}
        self.assertRaisesRegex(KeyError, "far enough", check, cast, "float32", "bfloat16", **options)
        self.assertEqual(threads, {threading.get_ident()})
        self.assertRaisesRegex(KeyError, "far enough", check, cast, "float32", "bfloat16", threads=2, **options)
        self.assertEqual(len(threads), 2)

    def test_ctrl_c_stops_a_sweep(self):
        self.assert_interrupted(lambda: check(truncate, "float32", "bfloat16", exhaustive=True, threads=2))

    def test_a_misused_interface_names_its_cause(self):
        for error, cause, function in [
            (TypeError, "returned None", lambda x: None),
            (TypeError, "has dtype float32, but must hold float8_e4m3fn", lambda x: x),
            (InputError, "returned shape", lambda x: x[1:].astype(E4M3)),
            (TypeError, "must be callable", "astype"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                check(function, "float32", E4M3)
        self.assertRaisesRegex(InputError, "has 64", check, truncate, "float64", E4M3, exhaustive=True)
        for name, value in (("seed", -1), ("seed", None), ("threads", None), ("tolerance", 1e-3)):
            self.assertRaisesRegex(InputError, name, check, truncate, "float32", "bfloat16", **{name: value})
