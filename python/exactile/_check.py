import importlib
import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, ParamSpec

import numpy as np

from exactile import _native
from exactile._arrays import (
    FileOrName,
    FormatLike,
    conversion_of,
    dense,
    format_of,
    is_tensor,
    typed,
    typed_tensors,
    word_for,
)
from exactile._native import Format, InputError, Run, Terms
from exactile._report import ConformanceError, Report

_Arguments = ParamSpec("_Arguments")


class _Subject:
    """A user's function, called on arrays of the kind that it wants."""

    def __init__(self, function: Callable[..., Any], arrays: str, label: str | None) -> None:
        if not callable(function):
            raise TypeError(f"the subject must be callable, not {type(function).__name__}")
        if arrays not in ("numpy", "torch"):
            raise InputError(f"arrays must be 'numpy' or 'torch', not {arrays!r}")
        importlib.import_module(arrays)
        self.name = str(label or getattr(function, "__qualname__", type(function).__name__))
        self.wants_torch = arrays == "torch"
        self._function = function
        self._accepted: set[tuple[Any, str]] = set()

    def __call__(self, *arrays: Any, **keys: Any) -> Any:
        # The inputs overflow on purpose.
        with np.errstate(all="ignore"):
            returned = self._function(*arrays, **keys)
        if returned is None:
            raise TypeError("the function returned None; it must return its outputs")
        return returned

    def result(self, returned: Any, format: Format, shape: list[int]) -> Any:
        array = dense(returned.cpu() if is_tensor(returned) else returned, "the function's result")
        if (array.dtype, format.label) not in self._accepted:
            format_of(array.dtype, format, "the function's result")
            self._accepted.add((array.dtype, format.label))
        if list(array.shape) != shape:
            raise InputError(f"the function returned shape {tuple(array.shape)}, where {tuple(shape)} is due")
        if format.bits < 8 and "int" in format.label and getattr(array.dtype, "name", None) == format.label:
            # ml_dtypes ignores the spare bits of its integers, and its arithmetic sets them.
            return np.asarray(array.view(np.uint8) & (1 << format.bits) - 1)
        return array


def _report(run: Run, meta: Mapping[str, object] | None) -> Report:
    run.meta = {key: str(value) for key, value in (meta or {}).items()}
    return Report(run)


def check(
    function: Callable[..., Any],
    source: FormatLike,
    to: FormatLike,
    *,
    round: str | None = None,
    saturate: bool = False,
    scale: int | None = None,
    profile: FileOrName | None = None,
    random_bits: int | None = None,
    random_argument: bool = False,
    exhaustive: bool = False,
    threads: int = 1,
    few_calls: bool = False,
    arrays: Literal["numpy", "torch"] = "numpy",
    tolerance: str = "exact",
    waivers: FileOrName | None = None,
    seed: int = 1,
    label: str | None = None,
    meta: Mapping[str, object] | None = None,
) -> Report:
    """Holds a conversion to the exact reference, and names the cause of each departure.

    `function` gets a one-dimensional array of `source`, and returns as many elements of `to`, or their codes as
    integers of that width. Whatever it raises is passed on. Stochastic rounding is judged statistically, unless
    `random_argument` says that it takes a second array with each element's random bits.

    It is called from this thread only, unless `threads` lets an exhaustive sweep use more. It gets some thousands of
    short calls, to try every tail and alignment; `few_calls` leaves those out.
    """
    subject = _Subject(function, arrays, label)
    conversion = conversion_of(source, to, round, saturate, scale, profile, random_bits)
    source_format, target_format, random_format = conversion.source, conversion.to, Format("uint32")

    def call(codes: Any, random: Any) -> Any:
        shape = [codes.size // source_format.bytes]
        given = [(codes, source_format), *([] if random is None else [(random, random_format)])]
        returned = subject(*(typed(data, format, shape, subject.wants_torch) for data, format in given))
        return subject.result(returned, target_format, shape)

    terms = Terms(subject.name, seed, str(tolerance), os.fsdecode(waivers or ""))
    run = _native.check(conversion, call, terms, bool(exhaustive), threads, bool(few_calls), bool(random_argument))
    return _report(run, meta)


def check_op(
    function: Callable[..., Any],
    op: str,
    limits: Mapping[str, object] | None = None,
    *,
    full: bool = False,
    arrays: Literal["numpy", "torch"] = "numpy",
    tolerance: str = "exact",
    waivers: FileOrName | None = None,
    seed: int = 1,
    label: str | None = None,
    meta: Mapping[str, object] | None = None,
) -> Report:
    """Holds your version of a catalogue op to the reference, on drawn cases that are shrunk when they fail.

    `function` gets every tensor and attribute by keyword. It returns the output, a dictionary of them, or
    NotImplemented for a case that it does not support. `limits` fixes keys, as in {"data.format": "float32"}.
    """
    subject = _Subject(function, arrays, label)

    def call(tensors: Any, words: dict[str, str], due: Any) -> dict[str, tuple[object, Any]] | None:
        attributes = {key: _value_of(word) for key, word in words.items()}
        returned = subject(**typed_tensors(tensors, subject.wants_torch), **attributes)
        if returned is NotImplemented:
            return None
        outputs = returned if isinstance(returned, Mapping) else {"out": returned}
        if outputs.keys() != due.keys():
            raise InputError(f"the function must return a dictionary of {', '.join(due)}")
        return {name: subject.result(outputs[name], format, shape) for name, (format, shape, _) in due.items()}

    terms = Terms(subject.name, seed, str(tolerance), os.fsdecode(waivers or ""))
    pins = {key: word_for(value) for key, value in (limits or {}).items()}
    return _report(_native.check_op(_native.Op(op), call, terms, bool(full), pins), meta)


def _value_of(word: str) -> bool | int | str:
    if word in ("true", "false"):
        return word == "true"
    return int(word) if word.removeprefix("-").isdigit() else word


def _asserting(judge: Callable[_Arguments, Report], name: str) -> Callable[_Arguments, Report]:
    def assertion(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Report:
        __tracebackhide__ = True  # for pytest
        report = judge(*arguments, **options)
        if not report.ok:
            raise ConformanceError(report)
        return report

    assertion.__name__ = assertion.__qualname__ = name
    assertion.__doc__ = f"Like `{judge.__name__}`, but raises a ConformanceError unless the subject conforms."
    return assertion


assert_conforms = _asserting(check, "assert_conforms")
assert_op_conforms = _asserting(check_op, "assert_op_conforms")
