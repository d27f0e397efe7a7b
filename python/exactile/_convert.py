import sys
from typing import Any, NamedTuple

import numpy as np

from exactile._arrays import (
    FileOrName,
    FormatLike,
    conversion_of,
    dense,
    dtype_for,
    format_of,
    is_tensor,
    name_of,
    names_a_file,
    require_out,
)
from exactile._native import Conversion, Format, InputError, Runner


class _Plan(NamedTuple):
    run: Any
    dtype: Any
    out_dtypes: tuple[Any, Any]
    conversion: Conversion


# Resolving a conversion takes far longer than running a short one.
_plans: dict[tuple[object, ...], _Plan] = {}
_MOST_PLANS = 4096
_tensor_types: set[type] = set()


def convert(
    x: Any,
    to: FormatLike,
    *,
    source: FormatLike | None = None,
    round: str | None = None,
    saturate: bool = False,
    scale: int | None = None,
    profile: FileOrName | None = None,
    random_bits: int | None = None,
    random: Any = None,
    seed: int = 1,
    engine: str = "native",
    out: Any = None,
    threads: int | None = None,
) -> Any:
    """Converts a NumPy array or a PyTorch tensor with one correct rounding, and returns one of the same kind.

    A format without a dtype comes back as unsigned codes, and `source` names the format of codes that go in.
    Stochastic rounding takes each element's bits from the array `random`, or else from `seed`.
    `engine` is "native" or "reference". `out`, if given, receives the result and is returned.
    """
    is_array = type(x) is np.ndarray
    if not is_array and type(x) not in _tensor_types:
        if is_tensor(x):
            _tensor_types.add(type(x))
        else:
            x, is_array = np.asarray(x), True
    key = (x.dtype, to, source, round, saturate, scale, profile, random_bits, engine)
    run, dtype, out_dtypes, conversion = _plans.get(key) or _new_plan(*key)

    # The usual cases come first, and in as few steps as they can.
    if random is None and is_array and x.flags.carray and x.dtype.isnative:
        if out is None:
            out = np.empty(x.shape, dtype)
        if type(out) is np.ndarray and out.dtype in out_dtypes and out.shape == x.shape and out.flags.carray:
            run(x, out, threads, None, seed)
            return out
    elif random is None and not is_array and x.is_cpu and x.is_contiguous() and not x.is_neg():
        if out is None:
            out = sys.modules["torch"].empty_like(x, dtype=dtype)
            fits = True
        else:
            fits = type(out) is type(x) and out.dtype in out_dtypes and out.shape == x.shape
            fits = fits and out.is_cpu and out.is_contiguous() and not out.is_neg()
        if fits:
            run(x, out, threads, None, seed)
            return out

    bits = None if random is None else _random_bits(random, x.shape, conversion)
    if out is not None:
        require_out(out, x.shape, conversion.to, "out")
    # Random bits go by row-major position, so only then does the order matter.
    by_columns = is_array and x.flags.fnc and out is None and not conversion.random_bits
    x = dense(x.T if by_columns else x, "x")
    if out is not None and dense(out, "out") is out:
        run(x, out, threads, bits, seed)
        return out
    result = np.empty(x.shape, dtype) if is_array else x.new_empty(x.shape, dtype=dtype)
    run(x, result, threads, bits, seed)
    if out is None:
        return result.T if by_columns else result
    _codes(out)[...] = _codes(result)
    return out


def _new_plan(
    dtype: Any,
    to: FormatLike,
    source: FormatLike | None,
    round: str | None,
    saturate: bool,
    scale: int | None,
    profile: FileOrName | None,
    random_bits: int | None,
    engine: str,
) -> _Plan:
    stated = format_of(dtype, None, "x").label if source is None else source
    conversion = conversion_of(stated, to, round, saturate, scale, profile, random_bits)
    format_of(dtype, conversion.source, "x")
    is_torch = not isinstance(dtype, np.dtype)
    own, codes = (dtype_for(format, is_torch) for format in (conversion.to, Format(f"uint{8 * conversion.to.bytes}")))
    plan = _Plan(Runner(conversion, str(engine)).run, own, (own, codes), conversion)
    if not names_a_file(*map(name_of, (stated, to, profile or ""))):
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        _plans[dtype, to, source, round, saturate, scale, profile, random_bits, engine] = plan
    return plan


def _random_bits(random: Any, shape: tuple[int, ...], conversion: Conversion) -> Any:
    if not conversion.random_bits:
        raise InputError("random needs round='stochastic'")
    bits = np.asarray(random)
    if bits.dtype.kind not in "iu" or bits.shape != shape:
        raise InputError(f"random must be integers of shape {tuple(shape)}, not {bits.dtype} of shape {bits.shape}")
    if bits.size and (bits.min() < 0 or int(bits.max()) >> conversion.random_bits):
        raise InputError(f"random has a value that does not fit random_bits={conversion.random_bits}")
    return np.require(bits, np.uint32, ["C", "A"])


def _codes(array: Any) -> Any:
    """The same memory as unsigned integers, so that no library gets to touch a NaN's bits."""
    bits = 8 * array.dtype.itemsize
    if is_tensor(array):
        array = array.view(getattr(sys.modules["torch"], f"int{bits}")).numpy()
    return array.view(np.dtype(f"uint{bits}").newbyteorder(array.dtype.byteorder))
