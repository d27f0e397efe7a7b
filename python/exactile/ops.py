"""Each op of the catalogue as a function, as in `exactile.ops.rowwise_quantize(x, layout="uint8_fused")`.

Its tensors may be given in order, and it takes what `exactile.run` takes. It returns the output, or a dictionary if
there are several. A fault that the simulator finds raises a ConformanceError.
"""

from collections.abc import Callable
from typing import Any

from exactile import _native
from exactile._report import ConformanceError
from exactile._run import run

__all__ = _native.ops()


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in __all__:
        raise AttributeError(f"there is no op {name!r}; choose from {', '.join(__all__)}")
    record = _native.Op(name)
    tensors = [parameter.name for parameter in record.parameters if parameter.is_tensor]
    attributes = [f"{p.name}={p.fallback or '...'}" for p in record.parameters if not p.is_tensor]

    def op(*arrays: Any, **keys: Any) -> Any:
        if len(arrays) > len(tensors):
            raise TypeError(f"{name} takes the tensors {', '.join(tensors)}; give the rest by keyword")
        outputs = run(name, **dict(zip(tensors, arrays, strict=False)), **keys)
        if outputs.report is not None and not outputs.report.ok:
            raise ConformanceError(outputs.report)
        return outputs.out if len(outputs.arrays) == 1 else outputs.arrays

    op.__name__ = op.__qualname__ = name
    op.__doc__ = f"{name}({', '.join(tensors + attributes)})\n\n{record.summary}."
    globals()[name] = op
    return op
