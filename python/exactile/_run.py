import os
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from exactile._arrays import (
    FileOrName,
    FormatLike,
    dense,
    dtype_for,
    format_of,
    is_tensor,
    name_of,
    names_a_file,
    require_out,
    typed_tensors,
    word_for,
)
from exactile._native import Call, Format, InputError, Op
from exactile._report import Report

_Result = TypeVar("_Result")


class Outputs(NamedTuple):
    arrays: dict[str, Any]
    """Every output by name: tensors if any input was one, and otherwise NumPy arrays."""
    report: Report | None
    """From the simulator engine: its faults, and its estimates in `details`."""

    @property
    def out(self) -> Any:
        return self.arrays["out"]


class _Plan(NamedTuple):
    run: Any
    inputs: list[str]
    outputs: dict[str, tuple[tuple[int, ...], Any, Format]]
    empty: Any


# Resolving a call takes far longer than running a short one.
_plans: dict[tuple[object, ...], _Plan] = {}
_MOST_PLANS = 4096


def run(
    op: str,
    /,
    *,
    engine: str = "native",
    planner: str = "balanced",
    machine: FileOrName | None = None,
    formats: Mapping[str, FormatLike] | None = None,
    out: Any = None,
    **keys: Any,
) -> Outputs:
    """Runs an op on the keys that `exactile list ops` shows, and writes to no array but `out`.

    `engine` is "native", "simulator" or "reference". `formats` names the format of each array that holds codes.
    A key may end in an underscore, as `from_` must. `out` is a contiguous array for the native engine to fill, or a
    dictionary of them; for an op that works in place it may be that input, which is then not copied.
    """
    tensor_keys = _tensor_keys(op)
    signature: list[object] = [op, planner, machine, formats and tuple(formats.items())]
    for key, value in keys.items():
        if key in tensor_keys and value is not None:
            array = keys[key] = dense(value, key)
            signature += key, array.dtype, array.shape
        else:
            signature += key, value, type(value)
    if engine != "native" and str(engine).lower() != "native":
        if out is not None:
            raise InputError("out needs the native engine")
        return _interruptibly(partial(_run_slowly, op, keys, formats or {}, engine, planner, machine))

    plan = _plans.get(tuple(signature)) or _new_plan(tuple(signature), op, keys, formats or {}, planner, machine)
    arrays = _new_outputs(plan) if out is None else _given_outputs(out if isinstance(out, dict) else {"out": out}, plan)
    plan.run([*map(keys.__getitem__, plan.inputs)], [*arrays.values()])
    return tuple.__new__(Outputs, (arrays, None))  # The generated constructor takes a tenth of a small call.


@cache
def _tensor_keys(op: str) -> frozenset[str]:
    return frozenset(p.name + end for p in Op(op).parameters if p.is_tensor for end in ("", "_"))


def _case(op: Op, keys: Mapping[str, Any], formats: Mapping[str, FormatLike]) -> tuple[Any, dict[str, str]]:
    """The tensors and the attributes, as C++ takes them."""
    parameters = {parameter.name: parameter for parameter in op.parameters}
    given = {key.removesuffix("_"): value for key, value in keys.items() if value is not None}
    stated = {key: Format(name_of(format)) for key, format in formats.items()}
    if unknown := [key for key in (*given, *stated) if key not in parameters]:
        raise TypeError(f"{op.name} has no key {unknown[0]!r}; choose from {', '.join(parameters)}")
    if missing := [name for name, parameter in parameters.items() if parameter.is_required and name not in given]:
        raise TypeError(f"{op.name} needs {', '.join(missing)}")
    tensors = {
        key: (format_of(array.dtype, stated.get(key), key), tuple(array.shape), array)
        for key, array in given.items()
        if parameters[key].is_tensor
    }
    return tensors, {key: word_for(value) for key, value in given.items() if key not in tensors}


def _new_plan(
    signature: tuple[object, ...],
    op: str,
    keys: Mapping[str, Any],
    formats: Mapping[str, FormatLike],
    planner: str,
    machine: FileOrName | None,
) -> _Plan:
    tensors, attributes = _case(Op(op), keys, formats)
    machine = os.fsdecode(machine or "")
    call = Call(Op(op), tensors, attributes, str(planner), machine)
    is_torch = any(map(is_tensor, keys.values()))
    plan = _Plan(
        call.run,
        [key if keys.get(key) is not None else f"{key}_" for key in sorted(tensors)],
        {name: (tuple(shape), dtype_for(format, is_torch), format) for name, (format, shape) in call.layouts().items()},
        partial(sys.modules["torch"].empty, device="cpu") if is_torch else np.empty,
    )
    if not names_a_file(machine, *attributes.values(), *map(name_of, formats.values())):
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        _plans[signature] = plan
    return plan


def _new_outputs(plan: _Plan) -> dict[str, Any]:
    return {name: plan.empty(shape, dtype=dtype) for name, (shape, dtype, _) in plan.outputs.items()}


def _given_outputs(given: dict[str, Any], plan: _Plan) -> dict[str, Any]:
    if given.keys() != plan.outputs.keys():
        raise InputError(f"out must be a dictionary with the keys {', '.join(plan.outputs)}")
    arrays = {}
    for name, (shape, dtype, format) in plan.outputs.items():
        array = arrays[name] = given[name]
        if getattr(array, "dtype", None) is not dtype or array.shape != shape:
            require_out(array, shape, format, name)
        if dense(array, name) is not array:
            raise InputError(f"the array for {name} must be contiguous and aligned")
    return arrays


def _run_slowly(
    op: str,
    keys: Mapping[str, Any],
    formats: Mapping[str, FormatLike],
    engine: str,
    planner: str,
    machine: FileOrName | None,
) -> Outputs:
    tensors, attributes = _case(Op(op), keys, formats)
    outputs, judged = Op(op).run_slowly(tensors, attributes, str(engine), str(planner), os.fsdecode(machine or ""))
    arrays = typed_tensors(outputs, torch=any(map(is_tensor, keys.values())))
    return Outputs(arrays, None if judged is None else Report(judged))


def draw_case(op: str, seed: int = 1) -> dict[str, Any]:
    """Keywords for `run`: a small case of the kind that the suite draws, with its hard values and shapes."""
    tensors, attributes = Op(op).draw(seed)
    arrays = typed_tensors(tensors, torch=False)
    return {**arrays, **attributes, "formats": {key: format.label for key, (format, _, _) in tensors.items()}}


def _interruptibly(work: Callable[[], _Result]) -> _Result:
    """A slow engine cannot be stopped halfway. After Ctrl-C it runs to its end unheeded, on a thread of its own."""
    future: Future[_Result] = Future()

    def fulfil() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return future.result()
