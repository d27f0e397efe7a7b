import xml.etree.ElementTree as ET

import numpy as np
from test_support import ROOT, CommandTest

E4M3 = "--from float32 --to float8_e4m3fn"


class Convert(CommandTest):
    def test_every_engine_matches_numpy(self):
        x = np.random.default_rng(1).standard_normal((301, 257)) * 1e4
        np.save(self.folder / "x.npy", x)
        for engine in ("reference", "simulator", "native"):
            self.exactile(f"convert --from float64 --to float16 --engine {engine} x.npy y.npy")
            np.testing.assert_array_equal(np.load(self.folder / "y.npy"), x.astype(np.float16), strict=True)

    def test_any_layout_of_npy(self):
        x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        for array in (np.asfortranarray(x), x.astype(">f4"), x[:0], x[0, 0, 1]):
            for version in ((1, 0), (2, 0), (3, 0)):
                with (self.folder / "x.npy").open("wb") as file:
                    np.lib.format.write_array(file, np.asanyarray(array), version)
                self.exactile("convert --from float32 --to int8 x.npy y.npy")
                np.testing.assert_array_equal(np.load(self.folder / "y.npy"), array.astype(np.int8), strict=True)

    def test_raw_files_void_arrays_and_metadata(self):
        np.array([8, -0.25], np.float32).tofile(self.folder / "x.BIN")
        self.exactile("convert --from float32 --to quarter_f143 --metadata 0x83 x.BIN q.bin")
        self.assertEqual((self.folder / "q.bin").read_bytes(), bytes([0x40, 0x98]))
        np.save(self.folder / "q.npy", np.fromfile(self.folder / "q.bin", "V1"))
        self.exactile("convert --from quarter_f143 --scale 3 --to float32 q.npy y.npy")
        self.assertEqual(np.load(self.folder / "y.npy").tolist(), [8, -0.25])

    def test_stochastic_rounding_takes_its_bits_from_a_file_or_a_seed(self):
        np.save(self.folder / "x.npy", np.full(100_000, 0.25, np.float32))
        np.save(self.folder / "r.npy", np.arange(100_000) % 4)
        words = "convert --from float32 --to int8 --round stochastic x.npy y.npy"
        self.exactile(f"{words} --random-bits 2 --random r.npy")
        self.assertEqual(np.load(self.folder / "y.npy").tolist(), [0, 0, 0, 1] * 25_000)
        self.exactile(f"{words} --seed 9")
        native = np.load(self.folder / "y.npy")
        self.assertAlmostEqual(native.mean(), 0.25, delta=0.01)
        self.exactile(f"{words} --seed 9 --engine simulator")
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), native)
        self.refused(f"{words} --random-bits 1 --random r.npy", "does not fit --random-bits 1")

    def test_bad_input_leaves_the_output_alone(self):
        np.save(self.folder / "x.npy", np.zeros(9, np.float32))
        np.save(self.folder / "objects.npy", np.array([{}]), allow_pickle=True)
        (self.folder / "short.npy").write_bytes((self.folder / "x.npy").read_bytes()[:-1])
        (self.folder / "odd.bin").write_bytes(bytes(500_000) + b"\x1f")
        (self.folder / "y.npy").write_text("precious")
        self.refused("convert --from float32 --to float9 x.npy y.npy", "unknown format 'float9'")
        self.refused(f"convert {E4M3} --round hybrid x.npy y.npy", "hybrid rounding does not apply")
        self.refused(f"convert {E4M3} --scale 2 x.npy y.npy", "--scale needs a quarter")
        self.refused("convert --from quarter_f143 --to quarter_f152 --scale 2 odd.bin y.npy", "ambiguous")
        self.refused("convert --from int32 --to int8 x.npy y.npy", "it holds float32, not int32")
        self.refused(f"convert {E4M3} short.npy y.npy", "too short")
        self.refused(f"convert {E4M3} odd.bin y.npy", "not a whole number of 4-byte")
        self.refused("convert --from int4 --to int8 odd.bin y.npy", "element 500000 is 0x1f")
        self.refused(f"convert {E4M3} objects.npy y.npy", "pickled")
        self.refused(f"convert {E4M3} missing.npy y.npy", "No such file")
        self.refused(f"convert {E4M3} x.npy y.txt", "must end in")


class Tables(CommandTest):
    def test_exactly_two_recordings_fail(self):
        failures = {}
        unspecified = {}
        for table in sorted((ROOT / "properties/recorded").glob("*.csv")):
            library, target = table.stem.split(".")
            fails = library == "onnxruntime-nosaturate" or target == "float8_e8m0fnu"
            saturate = "--saturate" if library == "onnxruntime-saturate" else ""
            self.exactile(f"verify --from float32 --to {target} {saturate} --out r --table", table, status=int(fails))
            (result,) = self.results("r")
            self.assertEqual(result["evidence"]["cases"], 2**32)
            unspecified[target] = result["evidence"]["unspecified"]
            for finding in result["findings"]:
                failures[library] = [(span["first"], span["last"]) for span in finding["ranges"]]
                self.exactile("replay", "r/" + finding["replay"], status=1)
        expected = {
            "onnxruntime-nosaturate": [("0x43f00000", "0x43f7ffff"), ("0xc3f00000", "0xc3f7ffff")],
            "ml_dtypes": [("0x00400001", "0x005fffff")],
        }
        self.assertEqual(failures, expected)
        self.assertEqual(unspecified["float4_e2m1fn"], 2**24 - 2)
        self.assertEqual(unspecified["float8_e8m0fnu"], 0x7F800001 + 1)

    def test_our_table_is_ml_dtypes_table(self):
        for target in ("float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"):
            printed = self.exactile(f"table --from float32 --to {target} --profile ml_dtypes").stdout
            self.assertEqual(printed, (ROOT / f"properties/recorded/ml_dtypes.{target}.csv").read_text())

    def test_bad_tables_and_conversions_without_one(self):
        rows = self.exactile(f"table {E4M3}").stdout.splitlines()
        (self.folder / "gap.csv").write_text("\n".join(rows[:5] + rows[6:]))
        self.refused(f"verify {E4M3} --table gap.csv --out r", "it has a gap")
        self.refused(f"table {E4M3} --round stochastic", "no run table")
        self.refused("table --from float32 --to int32", "no run table")


class Check(CommandTest):
    def test_writes_three_reports(self):
        self.exactile("check recorded model convert/int8 --out r --label <b>ours</b> --meta device=none")
        results = self.results("r")
        suite = ET.parse(self.folder / "r/junit.xml").find("testsuite")
        self.assertEqual((suite.get("name"), len(suite.findall("testcase"))), ("<b>ours</b>", len(results)))
        page = (self.folder / "r/report.html").read_text()
        for text in ("recorded/onnxruntime", "ONNX Runtime 1.24.2", "0x373f0001 to 0x373fffff", "not run"):
            self.assertTrue(text in page, text)
        for result in results:
            for finding in result["findings"]:
                self.assertEqual(result["status"], "expected-finding")
                self.exactile("replay", "r/" + finding["replay"], status=1)

    def test_one_conversion(self):
        self.exactile("check --from float16 --to hifloat8 --round hybrid --out r")
        self.assertEqual(self.results("r")[0]["evidence"]["kind"], "exhaustive")

    def test_refusals(self):
        (self.folder / "newer.json").write_text('{"schema": 99, "kind": "call"}')
        (self.folder / "damaged.json").write_text('{"schema": 1, "kind": "call"}')
        (self.folder / "deep.json").write_text("[" * 100_000)
        self.refused("check no/such/check --out r", "selects nothing")
        self.refused("prove nothing --out r", "selects nothing")
        self.refused("check --from float32", "both --from and --to")
        self.refused("check law --meta oops", "KEY=VALUE")
        self.refused("check law --out newer.json/r", "not a writable folder")
        self.refused("check --frobnicate", "--frobnicate")
        self.refused("replay newer.json", "schema 99")
        self.refused("replay damaged.json", "damaged")
        self.refused("replay deep.json", "nests")

    def test_lists_everything(self):
        listed = self.exactile("list").stdout
        for name in ("hifloat8", "onnx-24", "ipu-mk2", "convert/float32/bfloat16/nearest-even"):
            self.assertIn(name, listed)
