"""Cases for every op in the catalogue, each with what users would otherwise run."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import torch
from cast_cases import Lazy
from race import Case, Peers, aligned, as_tensor, copied, only_divide, only_move
from tables import IN_CACHE
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

import exactile
from exactile import _native, _run, ops

SIZES = (1 << 10, 1 << 16, 1 << 24)
BFLOAT16 = ml_dtypes.bfloat16


class Work(NamedTuple):
    keys: dict[str, Any]
    """The largest input comes first."""
    peers: Peers
    divides: bool = False


def bell(shape: Any, dtype: Any = np.float32) -> Any:
    return copied(np.random.default_rng(shape).standard_normal(shape, np.float32).astype(dtype))


def composed(name: str, size: int, function: Callable[..., Any], *arguments: Any) -> Peers:
    """An op made of PyTorch's, both eager and compiled. On small tensors the compiled one only costs more to call."""
    torch.compiler.reset()
    peers: Peers = {name: partial(function, *arguments)}
    if size >= IN_CACHE:
        peers[f"{name}, compiled"] = partial(torch.compile(function, dynamic=False), *arguments)
    return peers


def broadcast(size: int, dtype: Any, length: int) -> Work:
    data, b, out = (
        bell((-(-size // length), length), dtype),
        bell(length, dtype),
        bell((-(-size // length), length), dtype),
    )
    peers: Peers = {
        "PyTorch": partial(torch.div, as_tensor(data), as_tensor(b), out=as_tensor(out)),
        "NumPy": partial(np.divide, data, b, out),
    }
    return Work({"data": data, "b": b, "in_place": False}, peers, divides=True)


def rowwise(size: int, bits: int, columns: int, decodes: bool) -> Work:
    """Only the 8-bit operators can be given their output."""
    keys = {"layout": "uint8_fused" if bits == 8 else "uint4_fused_fp16", "profile": "pytorch"}
    x = bell((size // columns, columns))
    x = ops.rowwise_quantize(x, **keys) if decodes else x
    name = f"embedding_bag_{'byte' if bits == 8 else '4bit'}_{'unpack' if decodes else 'prepack'}"
    return Work(
        {"x": copied(x), **keys}, {"PyTorch": partial(getattr(torch.ops.quantized, name).default, as_tensor(x))}
    )


def relayout(size: int) -> Work:
    x = ops.rowwise_quantize(bell((size // 128, 128)), layout="uint4_fused_fp16")
    return Work({"x": copied(x), "from": "uint4_fused_fp16", "to": "uint8_fused"}, {})


def decompress(size: int) -> Work:
    packed = ops.pack_int4(bell((size // 256, 256), np.float16), group_size=16)
    words, scale, bias = (as_tensor(packed[key]).reshape(size // 16, 1, -1) for key in ("out", "scale", "bias"))
    shifts = torch.arange(0, 16, 4, dtype=torch.int16).reshape(4, 1)
    out = as_tensor(aligned((size // 16, 4, 4), np.float16))
    peers = composed("PyTorch", size, lambda: out.copy_(((words >> shifts) & 15).half().mul_(scale).add_(bias)))
    return Work({"packed": packed["out"], "scale": packed["scale"], "bias": packed["bias"]}, peers)


def pack(size: int) -> Work:
    def with_torch(x: Any) -> Any:
        low, high = x.aminmax(dim=1, keepdim=True)
        codes = ((x - low) / ((high - low) / 15)).round().clamp(0, 15).to(torch.int16)
        return codes[:, :4] | codes[:, 4:8] << 4 | codes[:, 8:12] << 8 | codes[:, 12:] << 12

    x = bell((size // 256, 256), np.float16)
    return Work({"x": x, "group_size": 16}, composed("PyTorch", size, with_torch, as_tensor(x).reshape(-1, 16)), True)


def scatter(size: int, steps: int) -> Work:
    """Every batch writes at the same step, so that PyTorch needs only a view."""
    heads = min(8, max(size // (128 * steps), 1))
    steps = min(steps, size // (128 * heads))
    updates = bell((size // (128 * steps * heads), heads, steps, 128), BFLOAT16)
    var = aligned((*updates.shape[:2], steps + 8, 128), np.int8)
    scales, zero_points = (np.abs(bell(128)) / 16 + 0.02).astype(BFLOAT16), bell(128, BFLOAT16)
    cache, x = as_tensor(var)[:, :, :steps], as_tensor(updates)
    s, z = as_tensor(scales).float(), as_tensor(zero_points).float()

    def with_torch() -> Any:
        return cache.copy_(x.float().div_(s).add_(z).round_().clamp_(-128, 127))

    keys = {"updates": updates, "var": var, "indices": np.zeros(len(var), np.int32)}
    return Work({**keys, "scales": scales, "zero_points": zero_points}, composed("PyTorch", size, with_torch), True)


def mx(size: int, format: str, decodes: bool) -> Work:
    """PyTorch's CPU compiler has no E8M0, so it can only decode, from scales given as bytes."""
    element = torch.float4_e2m1fn_x2 if format == "mxfp4" else torch.float8_e4m3fn
    x = bell((size // 256, 256))
    if not decodes:
        return Work({"x": x, "format": format}, {"torchao": lambda: mx_tensor.to_mx(as_tensor(x), element, 32)[1]})
    ours = ops.mx_quantize(x, format=format)
    scale, data = mx_tensor.to_mx(as_tensor(x), element, 32)
    peers = composed("torchao", size, mx_tensor.to_dtype, data, scale.view(torch.uint8), element, 32, torch.float32)
    return Work({"x": copied(ours["out"]), "scale": ours["scale"]}, peers)


def nvfp4(size: int, decodes: bool) -> Work:
    def quantize(x: Any) -> Any:
        return nvfp4_tensor.NVFP4Tensor.to_nvfp4(
            x, per_tensor_scale=nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())
        )

    x = bell((size // 256, 256))
    if not decodes:
        return Work({"x": x}, composed("torchao", size, lambda x: quantize(x).qdata, as_tensor(x)))
    ours = ops.nvfp4_quantize(x)
    peers = composed("torchao", size, nvfp4_tensor.NVFP4Tensor.dequantize, quantize(as_tensor(x)), torch.float32)
    return Work({"x": copied(ours.pop("out")), **ours}, peers)


def linear(size: int, quantized: str, granularity: str, decodes: bool) -> Work:
    """The input is a constant of the graph, since NumPy cannot hand over 4-bit values; nothing is folded."""
    x = bell((size // 256, 256))
    shape = {"tensor": (), "axis": (256,), "block": (len(x), 2)}[granularity]
    block_size = 128 if granularity == "block" else 0
    tensors = {
        "x": copied(np.abs(x).astype(quantized)) if decodes else x,
        "scale": np.asarray(np.random.default_rng(1).uniform(1 / 64, 1 / 4, shape), np.float32),
        "zero_point": np.zeros(shape, quantized),
    }
    op = "DequantizeLinear" if decodes else "QuantizeLinear"
    output = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(np.float32 if decodes else quantized))
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op, list(tensors), ["y"], block_size=block_size)],
        op,
        [],
        [onnx.helper.make_tensor_value_info("y", output, x.shape)],
        [onnx.numpy_helper.from_array(value, name) for name, value in tensors.items()],
    )
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 21)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    out = aligned(4 * size if decodes else size * _native.Format(quantized).bits // 8, np.uint8)
    binding = session.io_binding()
    binding.bind_output("y", "cpu", 0, output, x.shape, out.ctypes.data)

    def with_onnx_runtime() -> Any:
        session.run_with_iobinding(binding)
        return out

    return Work({**tensors, "block_size": block_size}, {"ONNX Runtime": with_onnx_runtime}, not decodes)


def both_ways(decodes: bool) -> dict[str, dict[str, Callable[[int], Work]]]:
    verb = "dequantize" if decodes else "quantize"
    linears = (("int8", "tensor"), ("float8_e4m3fn", "tensor"), ("int8", "axis"), ("uint4", "block"))
    return {
        f"rowwise_{verb}": {
            f"{bits} bits, rows of {columns}": partial(rowwise, bits=bits, columns=columns, decodes=decodes)
            for bits in (8, 4)
            for columns in (128, 8)
        },
        f"mx_{verb}": {format: partial(mx, format=format, decodes=decodes) for format in ("mxfp8_e4m3", "mxfp4")},
        f"nvfp4_{verb}": {"": partial(nvfp4, decodes=decodes)},
        f"{verb}_linear": {
            f"{quantized} by {by}": partial(linear, quantized=quantized, granularity=by, decodes=decodes)
            for quantized, by in linears
        },
    }


WORK: dict[str, dict[str, Callable[[int], Work]]] = {
    "decompress_int4": {"": decompress},
    "pack_int4": {"": pack},
    "broadcast_inner": {
        f"{dtype}, B of {length}": partial(broadcast, dtype=dtype, length=length)
        for dtype, length in (("float32", 1), ("float32", 7), ("float32", 128), ("float16", 3))
    },
    "rowwise_convert": {"": relayout},
    "quant_update_scatter": {"prefill": partial(scatter, steps=512), "decode step": partial(scatter, steps=1)},
    **both_ways(decodes=False),
    **both_ways(decodes=True),
}


def op_case(name: str, op: str, work: Callable[[int], Work], size: int) -> Case:
    keys, peers, divides = work(size)
    outputs = {key: copied(array) for key, array in exactile.run(op, **keys).arrays.items()}
    outputs["out"] = keys.get("var", outputs["out"])
    tensors, attributes = _run._case(_native.Op(op), keys, {})
    call = _native.Call(_native.Op(op), tensors, attributes, "balanced", "")

    def is_right() -> bool:
        """The reference would take many seconds on the largest size, which the peers vouch for."""
        return size > 1 << 20 or bool(
            exactile.run(op, engine="reference", **keys).out.tobytes() == outputs["out"].tobytes()
        )

    source = next(iter(keys.values()))
    # The scatter leaves most of its output alone.
    written = outputs["out"][:, :, : source.shape[2]] if "var" in keys else outputs["out"]
    return Case(
        name,
        size,
        partial(call.run, [keys[key] for key in sorted(tensors)], [*outputs.values()]),
        lambda: exactile.run(op, out=outputs, **keys),
        written,
        is_right,
        peers,
        [only_move(source, written if written.flags.c_contiguous else copied(written)), *[only_divide(size)] * divides],
    )


def every_op() -> Iterator[Lazy]:
    for op in dir(ops):
        for label, work in WORK[op].items():
            name = f"{op}, {label}" if label else op
            yield from ((f"{name} {size}", partial(op_case, name, op, work, size)) for size in SIZES)
