"""Each library's casts, with the profile that says what it promises."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

WIDE = ("float32", "float64", "float16", "bfloat16")
FP8 = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz")
FP6 = ("float6_e2m3fn", "float6_e3m2fn")
FP4 = "float4_e2m1fn"
E8M0 = "float8_e8m0fnu"


@dataclass(frozen=True)
class Cast:
    function: Callable[[Any], Any]
    source: str
    to: str
    options: dict[str, Any] = field(default_factory=dict)  # for exactile.check


def pairs(targets: Sequence[str], sources: Sequence[str] = WIDE) -> list[tuple[str, str]]:
    """Every wide source to each target, and each target back to float32."""
    both_ways = [*itertools.product(sources, targets), *((target, "float32") for target in targets)]
    return [(source, to) for source, to in dict.fromkeys(both_ways) if source != to]


def astype(to: Any, source: Any = None) -> Callable[[Any], Any]:
    return lambda x: (x if source is None else x.view(source)).astype(to)


def numpy_casts() -> Iterator[Cast]:
    for source, to in pairs(["float16", "float32"], WIDE[:3]):
        yield Cast(astype(to), source, to)


def ml_dtypes_casts() -> Iterator[Cast]:
    for source, to in pairs(["bfloat16", *FP8, "float8_e4m3b11fnuz", "float8_e4m3", "float8_e3m4", E8M0, *FP6, FP4]):
        yield Cast(astype(to), source, to, {"profile": "ml_dtypes"})


def torch_casts() -> Iterator[Cast]:
    import torch

    torch.set_num_threads(1)
    options = {"profile": "pytorch-2.13" if torch.__version__ >= "2.13" else "pytorch", "arrays": "torch"}

    def cast(to: str) -> Callable[[Any], Any]:
        return lambda x: x.to(getattr(torch, to))

    for source, to in pairs(["float16", "bfloat16", *FP8, E8M0]):
        yield Cast(cast(to), source, to, options)


def onnx_cast(source: str, to: str, opset: int, **attributes: object) -> Callable[[Any], Any]:
    import onnx
    import onnxruntime

    source_type, to_type = (onnx.helper.np_dtype_to_tensor_dtype(np.dtype(name)) for name in (source, to))
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Cast", ["x"], ["y"], to=to_type, **attributes)],
        "cast",
        [onnx.helper.make_tensor_value_info("x", source_type, [None])],
        [onnx.helper.make_tensor_value_info("y", to_type, [None])],
    )
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", opset)])
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings, ["CPUExecutionProvider"])

    # Raw buffers, because its NumPy interface knows none of the narrow types.
    def cast(x: Any) -> Any:
        y = np.empty(x.shape, to)
        binding = session.io_binding()
        binding.bind_input("x", "cpu", 0, source_type, x.shape, x.ctypes.data)
        binding.bind_output("y", "cpu", 0, to_type, y.shape, y.ctypes.data)
        session.run_with_iobinding(binding)
        return y

    return cast


def onnxruntime_casts() -> Iterator[Cast]:
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    for opset, saturate in itertools.product((24, 19), (True, False)):
        profile = f"onnx-{opset}" + ("" if saturate else "-nosaturate")
        # The two opsets differ in infinities alone, so one source is enough for the older.
        wanted = pairs([*FP8, E8M0]) if opset == 24 else [("float16", to) for to in FP8]
        if opset == 24 and saturate:
            wanted += pairs(["float16", "bfloat16"])
        for source, to in dict.fromkeys(wanted):
            attributes: dict[str, Any] = {"saturate": saturate} if to.startswith("float8") else {}
            options = {"profile": profile}
            # The schema has a table for only two of E8M0's settings: saturating up, and nearest without.
            if to == E8M0 and not saturate:
                attributes["round_mode"], options["round"] = "nearest", "nearest-away"
            try:
                if attributes or saturate:
                    yield Cast(onnx_cast(source, to, opset, **attributes), source, to, options)
            except (errors.NotImplemented, errors.Fail) as error:
                print(f"onnxruntime does not cast from {source} to {to}: {error}")


def numkong_casts() -> Iterator[Cast]:
    import numkong

    names = {"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2", "float6_e2m3fn": "e2m3", "float6_e3m2fn": "e3m2"}

    def cast(to: str) -> Callable[[Any], Any]:
        return lambda x: np.frombuffer(numkong.astype(x, names.get(to, to)), to)

    for source, to in pairs(["float16", "bfloat16", *names, "int8", "uint8", "int16"]):
        yield Cast(cast(to), source, to, {"profile": "numkong"})


def gfloat_casts() -> Iterator[Cast]:
    import gfloat
    import gfloat.formats

    names = {"float16": "binary16", "bfloat16": "bfloat16", FP8[0]: "ocp_e4m3", FP8[1]: "ocp_e5m2"}
    names |= {FP6[0]: "ocp_e2m3", FP6[1]: "ocp_e3m2", FP4: "ocp_e2m1"}
    modes = {"nearest-even": "TiesToEven", "nearest-away": "TiesToAway", "toward-zero": "TowardZero"}
    modes |= {"up": "TowardPositive", "down": "TowardNegative"}

    def encode(to: str, info: Any, mode: str, saturate: bool) -> Callable[[Any], Any]:
        def cast(x: Any) -> Any:
            # It documents an error for a NaN that the format lacks. Those inputs are not judged.
            x = x if info.num_nans else np.where(np.isnan(x), 0, x)
            rounded = gfloat.round_ndarray(info, x, gfloat.RoundMode[modes[mode]], saturate)
            return gfloat.encode_ndarray(info, rounded).astype(f"u{np.dtype(to).itemsize}")

        return cast

    def decode(info: Any) -> Callable[[Any], Any]:
        return lambda x: gfloat.decode_ndarray(info, x.view(f"u{x.itemsize}").astype(np.int64))

    for to, name in names.items():
        info = getattr(gfloat.formats, f"format_info_{name}")
        yield Cast(decode(info), to, "float64", {"few_calls": True})
        # Overflow into a format without NaN is an error too, unless it saturates.
        for saturate in (False, True) if info.num_nans else (True,):
            for source, mode in [("float32", "nearest-even"), *(("float64", mode) for mode in modes)]:
                options = {"round": mode, "saturate": saturate, "few_calls": True}
                yield Cast(encode(to, info, mode, saturate), source, to, options)


def en_dtypes_casts() -> Iterator[Cast]:
    import en_dtypes

    names = {"hifloat8": "hifloat8", E8M0: "float8_e8m0", FP6[0]: "float6_e2m3", FP6[1]: "float6_e3m2"}
    names |= {FP4: "float4_e2m1", "e1m2:e1m2b1:none": "float4_e1m2"}
    dtypes = {ours: getattr(en_dtypes, theirs) for ours, theirs in names.items()}
    for source, to in pairs(list(names), WIDE[:3]):
        yield Cast(astype(dtypes.get(to, to), dtypes.get(source)), source, to, {"profile": "en_dtypes"})


LIBRARIES = {
    "numpy": numpy_casts,
    "ml_dtypes": ml_dtypes_casts,
    "torch": torch_casts,
    "onnxruntime": onnxruntime_casts,
    "numkong": numkong_casts,
    "gfloat": gfloat_casts,
    "en_dtypes": en_dtypes_casts,
}


def label_of(library: str) -> str:
    return f"{library} {version(library)}"
