"""The casts to time, each with the libraries that have it."""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import en_dtypes
import numkong
import numpy as np
import torch
from race import Case, Peers, aligned, as_tensor, copied, only_move

import exactile
from exactile import _arrays, _native

NUMKONG_NAMES = {
    **{name: name for name in exactile.formats() if _native.Format(name).bits >= 16 or name.endswith("int8")},
    **{"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2", "float6_e2m3fn": "e2m3", "float6_e3m2fn": "e3m2"},
}
MAIN = [
    *(("float32", to) for to in ("float8_e4m3fn", "float8_e5m2", "float4_e2m1fn", "hifloat8", "int8", "bfloat16")),
    *((source, "float8_e4m3fn") for source in ("bfloat16", "float16", "float64")),
    *((source, "float32") for source in ("float8_e4m3fn", "bfloat16", "float16", "int8", "int64", "float64")),
    ("float32", "float16"),
    ("float16", "bfloat16"),
    ("int32", "int8"),
]
MODES = ("nearest-away", "toward-zero", "up", "down", "odd", "stochastic")
PATTERN = 1 << 16


def dtype_of(name: str) -> Any:
    return np.dtype(en_dtypes.hifloat8) if name == "hifloat8" else _arrays.dtype_for(_native.Format(name), False)


@cache
def largest(name: str) -> float:
    return float(exactile.convert(exactile.convert(np.array([1e300]), name, saturate=True), "float64", source=name)[0])


def inputs(source: str, to: str, count: int, data: str) -> Any:
    """Bell-shaped, and within both formats, since the peers overflow in ways of their own."""
    random = np.random.default_rng(count)
    bound = min(largest(source), largest(to), 1e6)
    values = random.standard_normal(min(count, PATTERN)) * (bound / 4 if "int" in source + to else 1)
    if any(name.startswith("uint") or "e8m0" in name for name in (source, to)):
        values = np.abs(values)
    if data == "subnormals and NaNs":
        values *= random.choice([np.nan, 1e-39, 1e-5, 1e-2], values.size)
    codes = exactile.convert(values.clip(-bound, bound), source, saturate=True)
    return np.resize(codes, count).view(dtype_of(source))


def peers_for(x: Any, out: Any, source: str, to: str) -> Peers:
    def with_numpy() -> Any:
        np.copyto(out, x, "unsafe")
        return out

    def with_numkong() -> Any:
        numkong.astype(kong_x, kong_name, out=kong_out)
        return out

    peers: Peers = {}
    if np.can_cast(x.dtype, out.dtype, "unsafe"):
        is_own = x.dtype.isbuiltin == out.dtype.isbuiltin == 1
        peers["en-dtypes" if "hifloat8" in (source, to) else "NumPy" if is_own else "ml_dtypes"] = with_numpy
    if all(hasattr(torch, name) and _native.Format(name).bits >= 8 for name in (source, to)):
        peers["PyTorch"] = partial(as_tensor(out).copy_, as_tensor(x))
    if source in NUMKONG_NAMES and to in NUMKONG_NAMES:
        kong_name = NUMKONG_NAMES[to]
        kong_x = numkong.from_pointer(x.ctypes.data, x.size, NUMKONG_NAMES[source])
        kong_out = numkong.from_pointer(out.ctypes.data, x.size, kong_name)
        peers["NumKong"] = with_numkong
    return peers


def cast_case(name: str, source: str, to: str, count: int, mode: str | None, data: str) -> Case:
    offset = int(data == "misaligned")
    x, out = copied(inputs(source, to, count, data), offset), aligned(count, dtype_of(to), offset)
    codes, out_codes = x.view(f"u{x.itemsize}"), out.view(f"u{out.itemsize}")
    bits = np.random.default_rng(1).integers(0, 1 << 16, count, np.uint32) if mode == "stochastic" else None
    runner = _native.Runner(_native.Conversion(source, to, mode or "", False, "", None), "native")
    convert = partial(exactile.convert, to=to, source=source, round=mode)

    def is_right() -> bool:
        expected = convert(codes[-4096:], random=None if bits is None else bits[-4096:], engine="reference")
        return bool(expected.tobytes() == out[-4096:].tobytes())

    is_narrow = "int" not in source + to and x.itemsize in (2, 4) and out.itemsize == 1 and count < 1 << 20
    narrow_goal = (2, 1) if os.environ.get("EXACTILE_SIMD") == "avx2" else (4, 0.45)
    return Case(
        name,
        count,
        partial(
            runner.run,
            x if source in ("int4", "uint4", "int2", "uint2") else memoryview(codes),
            memoryview(out_codes),
            None,
            bits,
            1,
        ),
        lambda: exactile.convert(codes, to, source=source, round=mode, random=bits, out=out_codes),
        out,
        is_right,
        peers_for(x, out, source, to) if mode is None or (mode == "toward-zero" and "int" in to) else {},
        [only_move(x, out)],
        narrow_goal if is_narrow else (2, 0.85),
    )


Lazy = tuple[str, Callable[[], Case]]


def lazy(source: str, to: str, count: int, mode: str | None = None, data: str = "") -> Lazy:
    name = ", ".join(filter(None, [f"{source} to {to}", mode, data]))
    return f"{name} {count}", partial(cast_case, name, source, to, count, mode, data)


def main_casts() -> Iterator[Lazy]:
    for (source, to), count in itertools.product(MAIN, (1000, 1 << 16, 1 << 25)):
        yield lazy(source, to, count)


def hard_casts() -> Iterator[Lazy]:
    for to in ("float8_e4m3fn", "bfloat16"):
        yield from (lazy("float32", to, count) for count in (100, 4099, 1_000_003, 1 << 28))
        yield from (lazy("float32", to, 65_521, data=data) for data in ("misaligned", "subnormals and NaNs"))
    for to, mode in itertools.product(("float8_e4m3fn", "bfloat16", "int8"), MODES):
        yield lazy("float32", to, 1 << 16, mode)
    yield lazy("float32", "hifloat8", 1 << 16, "hybrid")


def every_pair() -> Iterator[Lazy]:
    """From a float to an integer, NumKong rounds to nearest, and the others truncate."""
    names = [name for name in exactile.formats() if not name.startswith("quarter")]
    for (source, to), count in itertools.product(itertools.permutations(names, 2), (1000, 1 << 16)):
        yield lazy(source, to, count)
        if "int" in to and "int" not in source:
            yield lazy(source, to, count, "toward-zero")
