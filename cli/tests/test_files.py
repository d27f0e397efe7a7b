import json
import os
import resource
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
from test_support import CommandTest

HALF = "--from float32 --to float16"
COPY = "convert --from uint16 --to uint16"


def safetensors(arrays, claim=None):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, array) in arrays.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets} | (claim or {})
        data += array.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


class Files(CommandTest):
    x = np.random.default_rng(1).standard_normal((37, 5, 3)).astype(np.float32)

    def write(self, name, contents):
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def read(self, words, dtype=np.uint16):
        self.exactile(f"{words} y.bin")
        return np.fromfile(self.folder / "y.bin", dtype).tolist()

    def test_archives_in_any_order_give_row_major_codes(self):
        np.savez(self.folder / "one.npz", np.asfortranarray(self.x))
        (self.folder / "one.npz").rename(self.folder / "one.NPZ")
        np.savez_compressed(self.folder / "two.npz", a=self.x[:1], **{"b:c": self.x.astype(">f4")})
        self.write("one.safetensors", safetensors({"w": ("F32", self.x)}))
        self.write("two.safetensors", safetensors({"v": ("F32", self.x[:1]), "w": ("F32", self.x)}))
        for name in ("one.NPZ", "two.npz:b:c", "one.safetensors", "two.safetensors:w"):
            self.assertEqual(
                self.read(f"convert {HALF} {name}", np.float16), self.x.astype(np.float16).ravel().tolist()
            )
        self.refused(f"convert {HALF} two.npz y.bin", "choose one as FILE:NAME from a, b:c")
        self.refused(f"convert {HALF} two.safetensors:u y.bin", "no array 'u'")
        self.refused("convert --from bfloat16 --to float32 one.safetensors y.bin", "it holds float32, not bfloat16")
        self.refused(f"convert {HALF} one.NPZ two.npz:a", "would replace the whole archive")

    def test_what_we_write_opens_elsewhere(self):
        np.save(self.folder / "x.npy", self.x)
        half = self.x.astype(np.float16)
        for name in ("y.npz", "y.safetensors:w", "y.hex"):
            self.exactile(f"convert {HALF} x.npy {name}")
        np.testing.assert_array_equal(np.load(self.folder / "y.npz")["out"], half, strict=True)
        saved = (self.folder / "y.safetensors").read_bytes()
        (length,) = struct.unpack_from("<Q", saved)
        entry = {"dtype": "F16", "shape": [37, 5, 3], "data_offsets": [0, half.nbytes]}
        self.assertEqual((json.loads(saved[8 : 8 + length]), saved[8 + length :]), ({"w": entry}, half.tobytes()))
        self.assertEqual((self.folder / "y.hex").read_text().split(), [f"{c:04x}" for c in half.view("u2").flat])

    def test_raw_layouts(self):
        self.write("x.bin", b"head" + b"\0\1\0\2pad" + b"\0\3\0\4")
        self.assertEqual(
            self.read(f"{COPY} --offset 4 --row-length 2 --row-pitch 7 --byte-order big x.bin"), [1, 2, 3, 4]
        )
        self.refused(f"{COPY} --row-length 3 --row-pitch 7 x.bin y.bin", "its last row has 1 of 6 bytes")
        self.refused(f"{COPY} --row-length 4 --row-pitch 7 x.bin y.bin", "more than its pitch")
        self.refused(f"{COPY} --row-pitch 7 x.bin y.bin", "need both")
        self.refused(f"{COPY} --offset 99 x.bin y.bin", "outside it")

    def test_packed_codes(self):
        self.write("x.bin", bytes([0x21, 0xF3, 0x54, 0x06]))
        unpack = "convert --from uint4 --to uint8 x.bin --packing"
        self.assertEqual(self.read(f"{unpack} high-first", np.uint8), [2, 1, 15, 3, 5, 4, 0, 6])
        self.assertEqual(self.read(f"{unpack} low-first --row-length 3 --row-pitch 2", np.uint8), [1, 2, 3, 4, 5, 6])
        np.save(self.folder / "x.npy", np.array([1, -2, 3], np.int8))
        self.assertEqual(self.read("convert --from int8 --to int4 --packing low-first x.npy", np.uint8), [0xE1, 3])
        self.write("x.hex", "04030201\n")
        self.assertEqual(self.read("convert --from uint8 --to uint16 --packing low-first x.hex"), [1, 2, 3, 4])
        self.refused("convert --from int8 --to int8 --packing low-first x.bin y.bin", "share a byte")

    def test_hex_as_people_and_tools_write_it(self):
        for text in (
            "0001\n00ab\nFFFF\n",
            "\ufeffBoard dump, run 3\r\n\r\n1 AB\tff_ff",
            "// memory\n@12 ffff /* a\ncomment */ @10 0001 // first\r00Ab",
            "0x1, 0xab, 0XFFFF,  # from C\n",
        ):
            self.write("x.hex", text)
            self.assertEqual(self.read(f"{COPY} x.hex"), [1, 0xAB, 0xFFFF], text)
        for text, cause in (
            ("1\n2\n@5 3", "no word is given for addresses @2 to @4"),
            ("1 2 @1 3", "address @1 is given twice"),
            ("1\n12g4", "line 2: 'g' is not a hex digit"),
            ("12g4\n1", "line 1: 'g'"),
            ("1\n\n12345", "line 3: 12345 is too wide"),
            ("1\n00zz", "line 2: a word has an X or Z digit"),
            ("0x12 34", "no 0x"),
            ("1 /* 2", "never ends"),
        ):
            self.write("x.hex", text)
            self.refused(f"{COPY} x.hex y.bin", cause)

    def test_run_takes_them_too(self):
        self.write("w.safetensors", safetensors({"data": ("F32", self.x.ravel()), "b": ("F32", self.x[0, 0])}))
        self.write("b.bin", b"1234" + self.x[0, 0].astype(">f4").tobytes())
        for b in ("b=w.safetensors:b", "b=b.bin b.format=float32 b.offset=4 b.byte-order=big"):
            self.exactile(f"run broadcast_inner data=w.safetensors:data {b} --out r")
            np.testing.assert_array_equal(np.load(self.folder / "r/out.npy"), (self.x / self.x[0, 0]).ravel())

    def test_damage_and_pickles_are_refused(self):
        np.savez(self.folder / "x.npz", self.x)
        damaged = bytearray((self.folder / "x.npz").read_bytes())
        damaged[500] ^= 1
        self.write("x.npz", damaged)
        self.refused(f"convert {HALF} x.npz y.bin", "CRC error")
        np.savez(self.folder / "x.npz", np.array([{}]))
        self.refused(f"convert {HALF} x.npz y.bin", "pickled")
        self.write("x.safetensors", safetensors({"w": ("F32", self.x)}, {"shape": [-1]}))
        self.refused(f"convert {HALF} x.safetensors y.bin", "other than a size")

    def test_a_header_that_lies_is_refused_in_a_gibibyte(self):
        huge = {"descr": "<f4", "fortran_order": True, "shape": (1 << 20, 1 << 20)}
        with (self.folder / "x.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, huge)
        with zipfile.ZipFile(self.folder / "x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(self.folder / "x.npy", "a.npy")
            archive.filelist[0].file_size += 4 << 40
        self.write(
            "x.safetensors", safetensors({"w": ("F32", self.x)}, {"shape": [1 << 40], "data_offsets": [0, 4 << 40]})
        )
        self.write("header.safetensors", struct.pack("<Q", 1 << 40) + b"{}")
        self.write("x.hex", "0 @ffffffffff 0")
        if b"__asan_init" in Path(os.environ["EXACTILE"]).read_bytes():
            self.skipTest("ASan reserves terabytes of address space")
        for name in ("x.npy", "x.npz", "x.safetensors", "header.safetensors", "x.hex"):
            words = [
                os.environ["EXACTILE"],
                "run",
                "broadcast_inner",
                f"data={name}",
                "data.format=float32",
                "--out",
                "r",
            ]
            cap = lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))  # noqa: E731
            done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, preexec_fn=cap, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, "too short|claims|gap")
