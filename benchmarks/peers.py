"""What users already have for each benchmark, on one thread and with outputs preallocated where the peer allows."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numkong
import numpy as np
import torch

Job = Callable[[], object]
Peers = dict[str, Job]

NUMKONG_NAMES = {"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}

torch.set_num_threads(1)


def versions() -> str:
    return f"PyTorch {torch.__version__}, NumKong {numkong.__version__}, ml_dtypes {ml_dtypes.__version__}"


def cast_peers(source: str, target: str, count: int) -> Peers:
    values = torch.randn(count)
    torch_in = values.to(getattr(torch, source))
    torch_out = torch.zeros(count, dtype=getattr(torch, target))
    numpy_in = values.numpy().astype(source)
    numpy_out = np.zeros(count, target)
    source_name, target_name = NUMKONG_NAMES.get(source, source), NUMKONG_NAMES.get(target, target)
    kong_in = numkong.Tensor(values.numpy()).astype(source_name)
    kong_out = kong_in.astype(target_name)
    return {
        "PyTorch": lambda: torch_out.copy_(torch_in),
        "NumKong": lambda: numkong.astype(kong_in, target_name, out=kong_out),
        "ml_dtypes": lambda: np.copyto(numpy_out, numpy_in, casting="unsafe"),
    }


def divide(dtype: Any, size: int, length: int) -> Job:
    data, b = torch.randn(size // length, length).to(dtype), torch.randn(length).to(dtype)
    out = torch.zeros_like(data)
    return lambda: torch.div(data, b, out=out)


def rowwise(kind: str, unpacks: bool) -> Job:
    table = torch.randn(16384, 128)
    pack = getattr(torch.ops.quantized, f"embedding_bag_{kind}_prepack")
    unpack = getattr(torch.ops.quantized, f"embedding_bag_{kind}_unpack")
    packed = pack(table)
    return (lambda: unpack(packed)) if unpacks else (lambda: pack(table))


def decompress() -> Job:
    packed = torch.randint(-(2**15), 2**15, (4096 * 256, 1, 4), dtype=torch.int16)
    shifts = torch.arange(0, 16, 4, dtype=torch.int16).reshape(4, 1)
    scale, bias = torch.randn(2, 4096 * 256, 1, 1).half()
    return lambda: ((packed >> shifts) & 15).half().mul_(scale).add_(bias)


def scatter(steps: int) -> Job:
    cache = torch.zeros(32, 8, 4096, 128, dtype=torch.int8)
    updates = torch.randn(32, 8, steps, 128).bfloat16()
    scales, zero_points = torch.randn(2, 128)
    return lambda: cache[:, :, :steps].copy_(updates.float().div_(scales).add_(zero_points).round_().clamp_(-128, 127))


OP_PEERS: dict[str, Callable[[], Job]] = {
    "decompress_int4/4096x4096": decompress,
    "broadcast_inner/b-of-128": lambda: divide(torch.float32, 1 << 22, 128),
    "broadcast_inner/b-of-3": lambda: divide(torch.float16, 3 << 20, 3),
    "rowwise_quantize/8-bit-table": lambda: rowwise("byte", unpacks=False),
    "rowwise_quantize/4-bit-table": lambda: rowwise("4bit", unpacks=False),
    "rowwise_dequantize/8-bit-table": lambda: rowwise("byte", unpacks=True),
    "rowwise_dequantize/4-bit-table": lambda: rowwise("4bit", unpacks=True),
    "quant_update_scatter/prefill": lambda: scatter(512),
    "quant_update_scatter/decode-step": lambda: scatter(1),
}
