"""Writes a small valid file for each reader's libFuzzer corpus: seed_readers.py FOLDER."""

import io
import json
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

# The last four bytes of a tensor file's input choose its format and layout.
AS_STATED = bytes(4)
AS_FLOAT16 = bytes([2, 0, 0, 0])


def saved(save: Callable[..., None], *arrays: object, **named: object) -> bytes:
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue() + AS_STATED


def seeds() -> Iterator[tuple[str, bytes]]:
    x = np.arange(24, dtype=np.float16).reshape(2, 3, 4)
    for array in (x, np.asfortranarray(x), x.astype(">f4"), x.astype(np.uint8)):
        yield "npy", saved(np.save, array)
        yield "npz", saved(np.savez, a=array)
        yield "npz", saved(np.savez_compressed, a=array)
    for dtype, size in (("F16", 48), ("F4", 12), ("U8", 24)):
        header = json.dumps({"__metadata__": {}, "a": {"dtype": dtype, "shape": [6, 4], "data_offsets": [0, size]}})
        yield "safetensors", struct.pack("<Q", len(header)) + header.encode() + bytes(size) + AS_STATED
    yield "bin", x.tobytes() + AS_FLOAT16
    yield "hex", b"my title\n// note\n@2 3c00 0_0x1 /* z */\n@0 FFFF 1\n" + AS_FLOAT16
    yield "table", b"first,last,output\n0x00,0x09,0x1\n0x0a,0xff,0x2\n"
    waiver = 'id="a"\nreason="b"\nexpires=2030-01-01\ncheck="c"\ncause="d"\ninputs=["0x1..0x2"]\noutput=3\nmax_count=4'
    yield "waivers", f"schema=1\n[[waiver]]\n{waiver}\n".encode()
    finding = {"cause": "a", "message": "b", "count": 1, "replay": "failures/c.json"}
    result = {"id": "d", "status": "fail", "evidence": {"kind": "sampled", "cases": 1}, "findings": [finding]}
    yield "results", json.dumps({"schema": 1, "label": "e", "results": [result]}).encode()


if __name__ == "__main__":
    for index, (reader, contents) in enumerate(seeds()):
        folder = Path(sys.argv[1]) / reader
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"seed-{index}").write_bytes(contents)
