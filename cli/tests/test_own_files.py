"""A user's own format and profile, as files."""

import shutil

import numpy as np
from test_support import ROOT, CommandTest

CAST = "--from float16 --to own/acme_fp8.toml"
PROMISED = f"{CAST} --profile own/acme_chip.toml"


class OwnFiles(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples/own_format", self.folder / "own")

    def test_they_convert_in_both_directions(self):
        np.save(self.folder / "x.npy", np.array([1, -1.03125, 2**-6, 100, np.inf], np.float16))
        self.exactile(f"convert {PROMISED} x.npy codes.npy")
        self.assertEqual(np.load(self.folder / "codes.npy").tolist(), [0x50, 0xD1, 0x00, 0x7E, 0x7F])
        self.exactile("convert --from own/acme_fp8.toml --to float32 codes.npy back.npy")
        np.testing.assert_equal(np.load(self.folder / "back.npy"), [1, -1.0625, 0, 7.5, np.nan])
        self.assertIn("largest 7.5", self.exactile("list own/acme_fp8.toml").stdout)

    def test_a_failure_replays_once_the_files_are_gone(self):
        truncated = self.exactile(f"table {PROMISED} --round toward-zero").stdout
        (self.folder / "cast.csv").write_text(truncated)
        self.exactile(f"verify {PROMISED} --round toward-zero --table cast.csv")
        self.exactile(f"verify {PROMISED} --table cast.csv --out report", status=1)
        (result,) = self.results("report")
        self.assertEqual(result["id"], "convert/float16/acme_fp8:e3m4b5:nan-at-top/nearest-away/acme_chip")
        self.assertEqual(result["findings"][0]["cause"], "truncation")
        shutil.rmtree(self.folder / "own")
        self.assertIn(result["id"], self.exactile(f"replay report/{result['findings'][0]['replay']}", status=1).stdout)

    def test_a_mistake_is_named(self):
        self.refused(f"check {CAST} --profile own/acme_fp8.toml", "profile own/acme_fp8.toml: unknown key 'bias'")
        self.refused(f"check {PROMISED} --round up", "does not round up")


class WiderThanTheirCodes(CommandTest):
    """TF32 has 19 bits in four bytes: those of a float32, without the last 13."""

    widen = "--from tf32:e8m10b127:ieee --to float32"
    codes = np.arange(0, 0xFF << 10, 7, np.uint32)

    def test_a_dump_is_judged(self):
        self.codes.tofile(self.folder / "x.bin")
        y = self.codes << 13
        y.tofile(self.folder / "y.bin")
        self.exactile(f"verify {self.widen} --input x.bin --output y.bin")
        y[-1] += 1
        y.tofile(self.folder / "y.bin")
        self.exactile(f"verify {self.widen} --input x.bin --output y.bin", status=1)

    def test_a_bit_above_the_code_is_refused(self):
        np.uint32([1, 0x3F800000]).tofile(self.folder / "x.bin")
        (self.folder / "x.hex").write_text("00000001\n3f800000\n")
        np.zeros(2, np.float32).tofile(self.folder / "y.bin")
        for words in ("convert x.bin out.bin", *(f"verify --input {x} --output y.bin" for x in ("x.bin", "x.hex"))):
            self.refused(f"{words} {self.widen}", "element 1 is 0x3f800000, which is not a 19-bit")

    def test_safetensors_are_read_back(self):
        np.save(self.folder / "x.npy", (self.codes << 13).view(np.float32))
        self.exactile("convert --from float32 --to tf32:e8m10b127:ieee x.npy codes.safetensors")
        self.exactile(f"convert {self.widen} codes.safetensors back.npy")
        np.testing.assert_equal(np.load(self.folder / "back.npy"), np.load(self.folder / "x.npy"))

    def test_a_sample_does_not_stand_in_for_a_sweep(self):
        self.refused(f"check {self.widen} --exhaustive", "has 19")
        self.refused(f"vectors {self.widen} --exhaustive --out pack", "has 19")
