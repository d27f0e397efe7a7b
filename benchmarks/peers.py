"""What users already have for each benchmark, on one thread and with outputs preallocated where the peer allows."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import en_dtypes
import ml_dtypes  # noqa: F401 (it gives NumPy the names of our formats)
import numkong
import numpy as np
import onnx
import onnxruntime
import torch
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

Job = Callable[[], object]
Peers = dict[str, Job]

NUMKONG_NAMES = {"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}
WEIGHTS = (768, 3072)

torch.set_num_threads(1)


def versions() -> str:
    packages = ["torch", "torchao", "onnxruntime", "numkong", "numpy", "ml_dtypes", "en_dtypes"]
    return ", ".join(f"{name} {version(name)}" for name in packages)


def cast_peers(source: str, target: str, mode: str, count: int) -> Peers:
    """To an integer, the peers wrap where we saturate."""
    if mode == "stochastic":
        return {}
    values = torch.randn(count)
    numpy_in = values.numpy().astype(source)
    numpy_out = np.zeros(count, en_dtypes.hifloat8 if target == "hifloat8" else target)
    numpy_job = partial(np.copyto, numpy_out, numpy_in, casting="unsafe")
    if target == "hifloat8":
        return {"en-dtypes": numpy_job}
    torch_in = values.to(getattr(torch, source))
    torch_out = torch.zeros(count, dtype=getattr(torch, target))
    source_name, target_name = NUMKONG_NAMES.get(source, source), NUMKONG_NAMES.get(target, target)
    kong_in = numkong.Tensor(values.numpy()).astype(source_name)
    kong_out = kong_in.astype(target_name)
    return {
        "PyTorch": lambda: torch_out.copy_(torch_in),
        "NumKong": lambda: numkong.astype(kong_in, target_name, out=kong_out),
        "NumPy": numpy_job,
    }


def composed(name: str, function: Callable[..., object], *arguments: object) -> Peers:
    """An op made of PyTorch's, both eager and compiled."""
    torch.compiler.reset()
    return {
        name: partial(function, *arguments),
        f"{name}, compiled": partial(torch.compile(function, dynamic=False), *arguments),
    }


def divide(dtype: Any, size: int, length: int) -> Peers:
    data, b = torch.randn(size // length, length).to(dtype), torch.randn(length).to(dtype)
    out = torch.zeros_like(data)
    return {"PyTorch": lambda: torch.div(data, b, out=out)}


def rowwise(kind: str, unpacks: bool) -> Peers:
    table = torch.randn(16384, 128)
    pack = getattr(torch.ops.quantized, f"embedding_bag_{kind}_prepack")
    unpack = getattr(torch.ops.quantized, f"embedding_bag_{kind}_unpack")
    return {"PyTorch": partial(unpack, pack(table)) if unpacks else partial(pack, table)}


def decompress() -> Peers:
    packed = torch.randint(-(2**15), 2**15, (4096 * 256, 1, 4), dtype=torch.int16)
    shifts = torch.arange(0, 16, 4, dtype=torch.int16).reshape(4, 1)
    scale, bias = torch.randn(2, 4096 * 256, 1, 1).half()
    return composed("PyTorch", lambda: ((packed >> shifts) & 15).half().mul_(scale).add_(bias))


def pack_groups() -> Peers:
    def pack(x: Any) -> object:
        low, high = x.aminmax(dim=1, keepdim=True)
        scale = (high - low) / 15
        codes = ((x - low) / scale).round().clamp(0, 15).to(torch.int16)
        return codes[:, :4] | codes[:, 4:8] << 4 | codes[:, 8:12] << 8 | codes[:, 12:] << 12, scale, low

    return composed("PyTorch", pack, torch.randn(1024 * 64, 16).half())


def scatter(steps: int) -> Peers:
    cache = torch.zeros(32, 8, 4096, 128, dtype=torch.int8)[:, :, :steps]
    updates = torch.randn(32, 8, steps, 128).bfloat16()
    scales, zero_points = torch.randn(2, 128)
    return composed(
        "PyTorch", lambda: cache.copy_(updates.float().div_(scales).add_(zero_points).round_().clamp_(-128, 127))
    )


def mx(element: Any, decodes: bool) -> Peers:
    """PyTorch's CPU compiler has no E8M0, so it can only decode, from scales given as bytes."""
    quantize = partial(mx_tensor.to_mx, torch.randn(WEIGHTS), element, 32)
    if not decodes:
        return {"torchao": quantize}
    scale, data = quantize()
    return composed("torchao", mx_tensor.to_dtype, data, scale.view(torch.uint8), element, 32, torch.float32)


def nvfp4(decodes: bool) -> Peers:
    def quantize(x: Any) -> Any:
        return nvfp4_tensor.NVFP4Tensor.to_nvfp4(
            x, per_tensor_scale=nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())
        )

    x = torch.randn(WEIGHTS)
    return (
        composed("torchao", nvfp4_tensor.NVFP4Tensor.dequantize, quantize(x), torch.float32)
        if decodes
        else composed("torchao", quantize, x)
    )


def onnx_runtime(op: str, quantized: str, scale_shape: tuple[int, ...], block_size: int = 0) -> Peers:
    """The input is a constant of the graph, since NumPy cannot hand over 4-bit values; nothing is folded."""
    random = np.random.default_rng(1)
    x = random.standard_normal(WEIGHTS, np.float32)
    tensors = {
        "x": x if op == "QuantizeLinear" else np.abs(x).astype(quantized),
        "scale": np.asarray(random.uniform(1 / 64, 1 / 4, scale_shape), np.float32),
        "zero_point": np.zeros(scale_shape, quantized),
    }
    node = onnx.helper.make_node(op, list(tensors), ["y"], block_size=block_size)
    output = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(quantized if op == "QuantizeLinear" else np.float32))
    graph = onnx.helper.make_graph(
        [node],
        op,
        [],
        [onnx.helper.make_tensor_value_info("y", output, WEIGHTS)],
        [onnx.numpy_helper.from_array(value, name) for name, value in tensors.items()],
    )
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 21)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    binding.bind_output("y")
    return {"ONNX Runtime": partial(session.run_with_iobinding, binding)}


OP_PEERS: dict[str, Callable[[], Peers]] = {
    "decompress_int4/4096x4096": decompress,
    "pack_int4/1024x1024": pack_groups,
    "broadcast_inner/b-of-128": lambda: divide(torch.float32, 1 << 22, 128),
    "broadcast_inner/b-of-3": lambda: divide(torch.float16, 3 << 20, 3),
    "rowwise_quantize/8-bit-table": lambda: rowwise("byte", unpacks=False),
    "rowwise_quantize/4-bit-table": lambda: rowwise("4bit", unpacks=False),
    "rowwise_dequantize/8-bit-table": lambda: rowwise("byte", unpacks=True),
    "rowwise_dequantize/4-bit-table": lambda: rowwise("4bit", unpacks=True),
    "quant_update_scatter/prefill": lambda: scatter(512),
    "quant_update_scatter/decode-step": lambda: scatter(1),
    "mx_quantize/mxfp8": lambda: mx(torch.float8_e4m3fn, decodes=False),
    "mx_quantize/mxfp4": lambda: mx(torch.float4_e2m1fn_x2, decodes=False),
    "mx_dequantize/mxfp8": lambda: mx(torch.float8_e4m3fn, decodes=True),
    "mx_dequantize/mxfp4": lambda: mx(torch.float4_e2m1fn_x2, decodes=True),
    "nvfp4_quantize/768x3072": lambda: nvfp4(decodes=False),
    "nvfp4_dequantize/768x3072": lambda: nvfp4(decodes=True),
    "quantize_linear/int8-per-axis": lambda: onnx_runtime("QuantizeLinear", "int8", (3072,)),
    "quantize_linear/uint4-groups": lambda: onnx_runtime("QuantizeLinear", "uint4", (768, 24), 128),
    "quantize_linear/int8-per-tensor": lambda: onnx_runtime("QuantizeLinear", "int8", ()),
    "quantize_linear/fp8-per-tensor": lambda: onnx_runtime("QuantizeLinear", "float8_e4m3fn", ()),
    "dequantize_linear/int8-per-axis": lambda: onnx_runtime("DequantizeLinear", "int8", (3072,)),
    "dequantize_linear/uint4-groups": lambda: onnx_runtime("DequantizeLinear", "uint4", (768, 24), 128),
}
