import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Memory: TypeAlias = Any
"""A dense array or tensor."""
Bytes: TypeAlias = npt.NDArray[np.uint8]
Tensors: TypeAlias = dict[str, tuple[Format, list[int], Bytes]]

version: str

class InputError(ValueError): ...

class Format:
    label: str
    bits: int
    bytes: int
    is_quarter: bool
    def __init__(self, name: str, /) -> None: ...

class Conversion:
    source: Format
    to: Format
    random_bits: int
    def __init__(
        self, source: str, to: str, round: str, saturate: bool, profile: str, random_bits: int | None, /
    ) -> None: ...

class Runner:
    def __init__(self, conversion: Conversion, engine: str, /) -> None: ...
    def run(self, x: Memory, out: Memory, threads: int | None, random: Memory | None, seed: int, /) -> None: ...

class Run:
    label: str
    meta: dict[str, str]
    def verdict(self) -> str: ...
    def json(self) -> str: ...
    def text(self) -> str: ...
    def write(self, folder: str | os.PathLike[str], /) -> None: ...

class Terms:
    def __init__(self, name: str, seed: int, tolerance: str, waivers: str, /) -> None: ...

class Parameter:
    name: str
    is_tensor: bool
    is_required: bool
    fallback: str

class Op:
    name: str
    summary: str
    parameters: list[Parameter]
    def __init__(self, name: str, /) -> None: ...
    def run_slowly(
        self,
        tensors: dict[str, tuple[Format, tuple[int, ...], Memory]],
        attributes: dict[str, str],
        engine: str,
        planner: str,
        machine: str,
        /,
    ) -> tuple[Tensors, Run | None]: ...
    def draw(self, seed: int, /) -> tuple[Tensors, dict[str, str]]: ...

class Call:
    def __init__(
        self,
        op: Op,
        tensors: dict[str, tuple[Format, tuple[int, ...], Memory]],
        attributes: dict[str, str],
        planner: str,
        machine: str,
        /,
    ) -> None: ...
    def layouts(self) -> dict[str, tuple[Format, list[int]]]: ...
    def run(self, inputs: list[Memory], outputs: list[Memory], /) -> None: ...

def formats() -> list[str]: ...
def profiles() -> list[str]: ...
def ops() -> list[str]: ...
def merge(runs: list[Run], /) -> Run: ...
def check(
    conversion: Conversion,
    call: Callable[[Bytes, Bytes | None], Memory],
    terms: Terms,
    exhaustive: bool,
    threads: int,
    few_calls: bool,
    takes_random_bits: bool,
    /,
) -> Run: ...
def check_op(
    op: Op,
    call: Callable[[Tensors, dict[str, str], Tensors], dict[str, Memory] | None],
    terms: Terms,
    full: bool,
    pins: dict[str, str],
    /,
) -> Run: ...
