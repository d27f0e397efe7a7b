import json

import numpy as np
from test_support import CommandTest

HALF = "--from float32 --to float16"
DUMP = f"verify {HALF} --input x.bin --output y.bin --out r"


def half(x):
    with np.errstate(all="ignore"):
        return x.astype(np.float16).view(np.uint16)


def truncated(x):
    y = half(x)
    return y - (np.isfinite(x) & (np.abs(y.view(np.float16).astype(np.float32)) > np.abs(x)))


class Dumps(CommandTest):
    x = np.random.default_rng(1).standard_normal(20_001).astype(np.float32)

    def verify(self, y, status=1, x=None, more=""):
        (self.x if x is None else x).tofile(self.folder / "x.bin")
        y.tofile(self.folder / "y.bin")
        self.exactile(f"{DUMP} {more}", status=status)
        (result,) = self.results("r")
        return result

    def only_finding(self, y, cause, words, x=None):
        (finding,) = self.verify(y, x=x)["findings"]
        self.assertEqual(finding["cause"], cause)
        self.assertIn(words, finding["message"])
        return finding

    def test_it_says_what_a_dump_could_not_show(self):
        x = (self.x.view(np.uint32) | 2).view(np.float32)
        gaps = self.verify(half(x), 0, x)["evidence"]["unverified"]
        self.assertIn("no ties present: tie rule unverified", gaps)
        self.assertIn("no NaNs present: NaN handling unverified", gaps)

    def test_every_wrong_element_of_a_long_dump_is_counted(self):
        x = np.random.default_rng(2).standard_normal(1_000_000).astype(np.float32)
        finding = self.only_finding(truncated(x), "truncation", "toward zero", x)
        self.assertEqual(finding["count"], np.count_nonzero(truncated(x) != half(x)))
        self.exactile("replay r", status=1)
        self.verify(truncated(x), 0, x, "--tolerance neighbour")

    def test_one_wrong_element_among_many_like_it(self):
        x = np.random.default_rng(3).uniform(1, 1.001, 600_000).astype(np.float32)
        y = half(x)
        y[-7] ^= 1
        (finding,) = self.verify(y, x=x)["findings"]
        self.assertEqual((finding["count"], finding["witness"]["at"]), (1, "element 599993"))

    def test_capture_errors_are_not_called_arithmetic(self):
        y = half(self.x)
        self.only_finding(y.byteswap(), "byte-order", "--byte-order")
        self.verify(y.byteswap(), 0, more="--byte-order big")
        self.only_finding(truncated(self.x).byteswap(), "byte-order", "--byte-order")
        self.only_finding(y, "byte-order", "--input-byte-order", self.x.byteswap())
        self.only_finding(np.roll(y, 3), "shifted", "3 elements late")
        self.only_finding(np.roll(y.view(np.uint8), -1), "shifted", "1 byte early")
        self.only_finding(np.append(np.delete(y, 9000), y[:1]), "shifted", "from about element 9000")
        for fill in ([0, 0], [0xBEEF, 0xDEAD]):
            filled = y.copy()
            filled[15_000:16_000] = fill * 500
            self.only_finding(filled, "unwritten", "from element 15000 to 15999")
        self.only_finding(np.zeros_like(y), "unwritten", "untouched fill")
        ordered = np.sort(self.x)
        self.only_finding(
            np.append(half(ordered)[:-500], np.zeros(500, np.uint16)), "unwritten", "500 outputs", ordered
        )

    def test_a_fill_beside_an_arithmetic_fault(self):
        y = truncated(self.x)
        y[-100:] = 0xFFFF
        self.verify(y)
        self.assertEqual(self.causes(), {"truncation", "unwritten"})

    def test_stuck_bits_are_not_called_rounding(self):
        x = self.x[:3000]
        self.only_finding(half(x) & 0xFFFE, "stuck-bits", "bits 0x0001 of its output stuck at 0x0000", x)
        self.only_finding(half(x) & 0xFFFA | 0x0200, "stuck-bits", "bits 0x0205 of its output stuck at 0x0200", x)

    def test_a_lucky_fit_in_a_sparse_binade_is_no_cause(self):
        x = self.x[:3000]
        y = half(x) & 0xFFFB
        y[1500] ^= 0x4004
        self.only_finding(y, "unexplained", "no known fault", x)

    def test_faults_of_position(self):
        y = half(self.x)
        y[5::8] = truncated(self.x)[5::8]
        self.only_finding(y, "position", "lane 5 of 8; there it truncates")
        y = half(self.x)
        y[-33:] = truncated(self.x)[-33:]
        self.only_finding(y, "position", "only in the last")

    def test_lengths_that_differ_never_pass(self):
        self.x.tofile(self.folder / "x.bin")
        for y, cause in (
            (half(self.x)[:-1], "too short"),
            (half(self.x)[:0], "too short"),
            (np.tile(half(self.x), 2), "too long"),
        ):
            y.tofile(self.folder / "y.bin")
            self.refused(DUMP, f"capture error: it is {cause}")
        (self.folder / "x.bin").write_bytes(b"")
        self.refused(DUMP, "no elements")

    def test_arrays_in_different_orders(self):
        x = self.x[:600].reshape(20, 30)
        np.save(self.folder / "x.npy", np.asfortranarray(x))
        np.savez(self.folder / "y.npz", x.astype(np.float16))
        self.exactile(f"verify {HALF} --input x.npy --output y.npz")
        np.savez(self.folder / "y.npz", x.astype(np.float16).reshape(30, 20))
        self.refused(f"verify {HALF} --input x.npy --output y.npz", "shape [20, 30]")

    def test_a_failure_that_grows_on_the_same_inputs_is_a_regression(self):
        self.verify(np.where(np.abs(self.x) < 1, truncated(self.x), half(self.x)))
        (self.folder / "r").rename(self.folder / "old")
        for x, status in ((self.x, 1), (self.x[::-1].copy(), 0)):
            self.verify(truncated(x), x=x)
            self.assertEqual(self.causes(), self.causes("old"))
            self.exactile("report r --baseline old", status=status)

    def test_lines_of_input_output_and_flags(self):
        lines = [f"{a:08X} {b:04X} 01\n" for a, b in zip(self.x.view(np.uint32), half(self.x), strict=True)]
        (self.folder / "cases.txt").write_text("".join(lines))
        for files in ("--input cases.txt", "--input cases.txt --output cases.txt"):
            self.assertIn("exception flags present, and not judged", self.exactile(f"verify {HALF} {files}").stdout)
        lines[7] = lines[7][:9] + "3cxZ 00\n"
        (self.folder / "cases.txt").write_text("".join(lines))
        self.assertIn(
            "element 7, on line 8", self.exactile(f"verify {HALF} --input cases.txt --out r", status=1).stdout
        )
        self.assertEqual(self.causes(), {"unknown-bits"})
        (self.folder / "cases.txt").write_text("".join(lines)[:-9])
        self.refused(f"verify {HALF} --input cases.txt", "expected 3 words, found 1")


class Packs(CommandTest):
    def test_a_conversion(self):
        self.exactile(f"vectors {HALF} --out p")
        self.refused(f"vectors {HALF} --out p", "already holds a pack")
        self.refused("verify --pack p", "no output.bin")
        x = np.fromfile(self.folder / "p/input.bin", np.float32)
        half(x).tofile(self.folder / "p/output.bin")
        self.exactile("verify --pack p --out r")
        self.assertNotIn("unverified", self.results("r")[0]["evidence"])
        truncated(x).tofile(self.folder / "y.bin")
        self.exactile("verify --pack p --output y.bin --out r", status=1)
        self.assertEqual(self.causes(), {"truncation"})
        x[::-1].tofile(self.folder / "p/input.bin")
        self.refused("verify --pack p", "its hash differs")

    def test_every_code_is_exhaustive(self):
        self.exactile("vectors --from float16 --to int4 --type hex --packing high-first --out p")
        self.exactile("verify --pack p --output p/expected.hex --out r")
        self.assertEqual(self.results("r")[0]["evidence"]["kind"], "exhaustive")

    def test_stochastic_rounding_with_our_bits_or_its_own(self):
        self.exactile("vectors --from float32 --to bfloat16 --round stochastic --type npy --out p")
        x, ours = np.load(self.folder / "p/input.npy"), np.load(self.folder / "p/random.npy")
        own = np.random.default_rng(1).integers(0, 1 << 16, x.size)
        for noise, more, causes in (
            (ours, "--random p/random.npy", set()),
            (own, "", set()),
            (np.repeat(own, 4)[: x.size], "", {"stochastic-reuse"}),
            (own | 0x4000, "", {"stochastic-bias"}),
        ):
            np.save(
                self.folder / "y.npy",
                np.where(np.isnan(x), 0x7FC0, (x.view(np.uint32) + noise) >> 16).astype(np.uint16),
            )
            self.exactile(f"verify --pack p --output y.npy --out r {more}", status=int(bool(causes)))
            self.assertEqual(self.causes(), causes)

    def test_every_op(self):
        listed = self.exactile("list ops").stdout.splitlines()[1:]
        for op in (line.split()[0] for line in listed if line[2] != " "):
            self.exactile(f"vectors {op} --cases 3 --out {op}")
            for expected in (self.folder / op).glob("*/expected-*"):
                expected.rename(expected.with_name(expected.name.removeprefix("expected-")))
            self.exactile(f"verify --pack {op}")
            last = self.folder / op / "case-0002/out.bin"
            last.write_bytes(bytes(byte ^ 0x44 for byte in last.read_bytes()))
            self.exactile(f"verify --pack {op} --out r", status=1)
            self.exactile("replay", "r/" + self.results("r")[0]["findings"][0]["replay"], status=1)

    def test_the_attributes_of_a_pack_agree_with_its_profile(self):
        self.exactile("vectors rowwise_dequantize profile=pytorch --cases 12 --out p")
        cases = json.loads((self.folder / "p/manifest.json").read_text())["cases"]
        self.assertEqual({case["attributes"]["fused"] for case in cases}, {"true"})
        for expected in (self.folder / "p").glob("*/expected-out.bin"):
            expected.rename(expected.with_name("out.bin"))
        self.exactile("verify --pack p")

    def test_a_waiver_for_the_first_cases_does_not_cover_the_last(self):
        self.exactile("vectors broadcast_inner operation=add data.format=float32 --cases 60 --out p")
        (self.folder / "w.toml").write_text(
            "[[waiver]]\nid = 'W'\nreason = 'r'\nexpires = 2999-01-01\ncheck = 'op'\ncause = 'rounding'"
        )
        count = 0
        for case in sorted((self.folder / "p").glob("case-*")):
            y = np.fromfile(case / "expected-out.bin", np.float32)
            ordinary = np.flatnonzero((np.abs(y) > 1e-30) & (np.abs(y) < 1e30))
            y.view(np.uint32)[ordinary] ^= 1
            y.tofile(case / "out.bin")
            count += ordinary.size
            if ordinary.size:
                last = case / "out.bin", y, ordinary[0]
        self.exactile("verify --pack p --waivers w.toml --out r")
        self.assertEqual([finding["count"] for finding in self.results("r")[0]["findings"]], [count])
        file, y, index = last
        y[index] *= -3
        y.tofile(file)
        self.exactile("verify --pack p --waivers w.toml", status=1)

    def test_an_op_on_inputs_that_we_did_not_make(self):
        data, b = np.random.default_rng(1).standard_normal((2, 4096)).astype(np.float32)
        np.save(self.folder / "data.npy", data)
        np.save(self.folder / "b.npy", b)
        for out, more, causes in (
            (data / b, "", set()),
            (np.nextafter(data / b, np.float32(0)), "", {"inexact-division"}),
            (np.nextafter(data / b, np.float32(0)), "--tolerance quotient", set()),
            (data * b, "--tolerance quotient", {"wrong-attribute"}),
            (np.roll(data / b, 2), "", {"shifted"}),
            (np.append((data / b)[:-96], np.zeros(96, np.float32)), "", {"unwritten"}),
        ):
            out.tofile(self.folder / "out.bin")
            words = f"verify broadcast_inner data=data.npy b=b.npy --output out.bin --out r {more}"
            self.exactile(words, status=int(bool(causes)))
            self.assertEqual(self.causes(), causes)
        self.assertEqual(len(json.loads((self.folder / "r/results.json").read_text())["input_hashes"]), 3)


class OpDumps(CommandTest):
    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def test_an_output_of_another_shape_is_refused(self):
        words = "verify rowwise_dequantize x=x.npy layout=uint8_fused --output y.npy"
        codes = np.arange(6, dtype=np.uint8).reshape(2, 3)
        self.save(x=np.hstack([codes, np.float32([[1, 0], [1, 0]]).view(np.uint8)]))
        for shape in ((2, 3), (1, 2, 3), (6,)):
            self.save(y=np.float32(codes).reshape(shape))
            self.exactile(words)
        self.save(y=np.float32(codes).reshape(3, 2))
        self.refused(words, "shape [3, 2], where [2, 3] is due")

    def test_steps_are_counted_in_each_code_and_never_in_a_scale(self):
        # The range of 15 makes the scale 1 and the offset 0, so each code is its value.
        self.save(x=np.float32([[15, 0, 3, 4]]))
        trailer = [*np.float32([1, 0]).view(np.uint8)]
        for row, status in (
            ([0x0F, 0x43, *trailer], 0),
            ([0x1E, 0x34, *trailer], 0),
            ([0x10, 0x43, *trailer], 1),
            ([0x0F, 0x43, *np.float32([4, 0]).view(np.uint8)], 1),
        ):
            self.save(y=np.uint8([row]))
            self.exactile(
                "verify rowwise_quantize x=x.npy layout=uint4_fused --output y.npy --tolerance steps=1", status=status
            )
        # In MXFP4, 4 is code 6 under a scale of 2^0.
        self.save(x=np.full(32, 4, np.float32))
        for code, scale, status in ((6, 127, 0), (7, 127, 0), (6, 128, 1)):
            self.save(y=np.full(32, code, np.uint8), s=np.uint8([scale]))
            self.exactile(
                "verify mx_quantize x=x.npy format=mxfp4 --output y.npy --output scale=s.npy --tolerance steps=1",
                status=status,
            )

    def test_no_option_is_ignored(self):
        self.save(x=np.ones(8, np.float32))
        op = "broadcast_inner data=x.npy b=x.npy"
        self.exactile("vectors broadcast_inner --cases 1 --out op")
        (self.folder / "op/case-0000/expected-out.bin").rename(self.folder / "op/case-0000/out.bin")
        self.exactile("vectors --from int4 --to int8 --out cast")
        (self.folder / "t.csv").write_text(self.exactile("table --from int4 --to int8").stdout)
        (self.folder / "w.csv").write_text("1,1")
        for words, cause in (
            (f"verify {op} --output x.npy --random x.npy", "no --random"),
            (f"verify {op} --output x.npy --input-offset 4", "NAME.offset="),
            (f"verify {op} --output x.npy --offset 4", "for raw files"),
            (f"verify {op} --output x.npy --packing low-first", "share a byte"),
            ("verify --pack op --saturate", "no conversion"),
            ("verify --pack cast --output cast/expected.bin --input-byte-order big", "a pack states"),
            ("verify --from int4 --to int8 --table t.csv --offset 4", "not for --table"),
            ("verify --from int4 --to int8 --table t.csv --random x.npy", "not for --table"),
            (f"vectors {HALF} --packing low-first --out p", "share a byte"),
            (f"vectors {HALF} --type hex --byte-order big --out p", "--type bin"),
            (f"run {op} --label mine --out r", "--engine simulator"),
            (f"run {op} worklist=w.csv worklist.offset=2 --out r", "read as a CSV"),
            ("check --from int8 --to int8 --command cat --full", "--exhaustive"),
            ("replay op --timeout 5", "--timeout needs"),
        ):
            with self.subTest(words):
                self.refused(words, cause)
