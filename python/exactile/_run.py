import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from exactile._arrays import (
    FileOrName,
    FormatLike,
    dense,
    format_of,
    is_tensor,
    memory_of,
    name_of,
    typed_tensors,
    word_for,
)
from exactile._native import Format, Op
from exactile._report import Report

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Outputs:
    arrays: dict[str, Any]
    """Every output by name: tensors if any input was one, and otherwise NumPy arrays."""
    report: Report | None
    """From the simulator engine: its faults, and its estimates in `details`."""

    @property
    def out(self) -> Any:
        return self.arrays["out"]


def run(
    op: str,
    /,
    *,
    engine: str = "native",
    planner: str = "balanced",
    machine: FileOrName | None = None,
    formats: Mapping[str, FormatLike] | None = None,
    **keys: Any,
) -> Outputs:
    """Runs an op on the keys that `exactile list ops` shows, and leaves its inputs as they were.

    `engine` is "native", "simulator" or "reference". `formats` names the format of each array that holds codes.
    A key may end in an underscore, as `from_` must.
    """
    record = Op(op)
    parameters = {parameter.name: parameter for parameter in record.parameters}
    given = {key.removesuffix("_"): value for key, value in keys.items() if value is not None}
    stated = {key: Format(name_of(format)) for key, format in (formats or {}).items()}
    if unknown := [key for key in (*given, *stated) if key not in parameters]:
        raise TypeError(f"{record.name} has no key {unknown[0]!r}; choose from {', '.join(parameters)}")
    if missing := [name for name, parameter in parameters.items() if parameter.is_required and name not in given]:
        raise TypeError(f"{record.name} needs {', '.join(missing)}")

    arrays = {key: dense(value, key) for key, value in given.items() if parameters[key].is_tensor}
    attributes = {key: word_for(value) for key, value in given.items() if key not in arrays}

    def work() -> Outputs:
        tensors = {
            key: (format_of(array.dtype, stated.get(key), key), tuple(array.shape), memory_of(array))
            for key, array in arrays.items()
        }
        outputs, judged = record.run(tensors, attributes, engine, planner, os.fsdecode(machine or ""))
        results = typed_tensors(outputs, torch=any(map(is_tensor, arrays.values())))
        return Outputs(results, None if judged is None else Report(judged))

    return work() if engine == "native" else _interruptibly(work)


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
