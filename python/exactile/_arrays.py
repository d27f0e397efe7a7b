"""NumPy and PyTorch arrays as formats and plain memory. PyTorch is used only if the caller has imported it."""

import os
import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
import numpy.typing as npt

from exactile._native import Conversion, Format, InputError, formats

FormatLike: TypeAlias = Any
"""A format's name, the path of a .toml file, or a NumPy, ml_dtypes or PyTorch dtype."""
FileOrName: TypeAlias = str | os.PathLike[str]

_BUILT_IN = frozenset(formats())


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def name_of(value: FormatLike) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if type(value).__module__ == "torch":
        return str(value).removeprefix("torch.")
    if not isinstance(value, type | np.dtype):
        raise TypeError(f"a format is a name, a .toml file or a dtype, not {value!r}")
    return str(np.dtype(value).name)


def format_of(dtype: Any, stated: Format | None, what: str) -> Format:
    """The format of an array's elements. Integers, and dtypes unknown here, may hold the codes of a stated one."""
    name = name_of(dtype)
    if stated is None:
        if name not in _BUILT_IN:
            raise TypeError(f"{what} has dtype {name}, which is no format; if it holds codes, name their format")
        return Format(name)
    is_integer = name.removeprefix("u") in ("int8", "int16", "int32", "int64")
    is_opaque = name not in _BUILT_IN and getattr(dtype, "kind", None) in ("V", "f")
    if name != stated.label and not ((is_integer or is_opaque) and dtype.itemsize == stated.bytes):
        raise TypeError(
            f"{what} has dtype {name}, but must hold {stated.label}, or its codes as uint{8 * stated.bytes}"
        )
    return stated


def dtype_for(format: Format, torch: bool) -> Any:
    """The format's own dtype, or else the unsigned integer of its width."""
    codes = f"uint{8 * format.bytes}"
    if torch:
        module = sys.modules["torch"]
        return getattr(module, format.label if format.bits >= 8 and hasattr(module, format.label) else codes)
    return np.dtype(getattr(ml_dtypes, format.label, None) or getattr(np, format.label, codes))


def dense(value: Any, what: str) -> Any:
    """The value as a row-major array in the CPU's byte order. One that is so already is not copied."""
    if type(value) is np.ndarray and value.flags.carray and value.dtype.isnative:
        return value
    if is_tensor(value):
        if not value.is_cpu:
            raise InputError(f"{what} is on {value.device}; bring it here with .cpu()")
        return value.resolve_neg().contiguous()
    array = np.asarray(value)
    return np.require(array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder(), ["C", "A"])


def require_out(out: Any, shape: tuple[int, ...], format: Format, what: str) -> None:
    if not isinstance(out, np.ndarray) and not is_tensor(out):
        raise TypeError(f"{what} must be an array or a tensor, not {type(out).__name__}")
    format_of(out.dtype, format, what)
    if out.shape != shape:
        raise InputError(f"{what} has shape {tuple(out.shape)}, and must have {tuple(shape)}")


def names_a_file(*names: str) -> bool:
    """A file may change, so nothing that was read from one is kept."""
    return any(name.lower().endswith(".toml") for name in names)


def typed(data: npt.NDArray[np.uint8], format: Format, shape: list[int], torch: bool) -> Any:
    """Bytes from C++ as an array, without a copy."""
    if not torch:
        return data.view(dtype_for(format, torch)).reshape(shape)
    codes = data.view(f"int{8 * format.bytes}").reshape(shape)
    return sys.modules["torch"].from_numpy(codes).view(dtype_for(format, torch))


def typed_tensors(tensors: Mapping[str, tuple[Format, list[int], Any]], torch: bool) -> dict[str, Any]:
    return {name: typed(data, format, shape, torch) for name, (format, shape, data) in tensors.items()}


def word_for(value: object) -> str:
    """An op's attribute as the command line spells it."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | np.number) else name_of(value)


def conversion_of(
    source: FormatLike,
    to: FormatLike,
    round: str | None,
    saturate: bool,
    scale: int | None,
    profile: FileOrName | None,
    random_bits: int | None,
) -> Conversion:
    names = [name_of(source), name_of(to)]
    if scale is not None:
        quarters = [side for side, name in enumerate(names) if Format(name).is_quarter and "@" not in name]
        if len(quarters) != 1:
            raise InputError("scale needs exactly one quarter format; for two, write names like 'quarter_f143@-3'")
        names[quarters[0]] = f"{Format(names[quarters[0]]).label}@{scale}"
    return Conversion(names[0], names[1], str(round or ""), bool(saturate), os.fsdecode(profile or ""), random_bits)
