"""Times one piece of work beside its peers and its limit, on the same arrays, and checks that they agree."""

import ctypes
import os
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from tables import Row

Job = Callable[[], Any]
Peers = dict[str, Job]

np.seterr(all="ignore")

ROUNDS = 5
BATCH_SECONDS = 0.002
# A peer that differs more often than this computes something else. Under it are double rounding and the like.
MOST_DIFFERING = 0.005

_limits = ctypes.CDLL(os.environ["EXACTILE_LIMITS"])


@dataclass
class Case:
    name: str
    elements: int
    ours: Job
    """The C++ call, through a bare binding as the peers' are. It fills `out`."""
    from_python: Job
    out: Any
    is_right: Callable[[], bool]
    peers: Peers
    """Each returns its result."""
    limits: list[Job]
    goal: tuple[float, float] = (2, 0.85)
    """Over the fastest peer, or of the limit."""


def aligned(shape: Any, dtype: Any, offset: int = 0) -> Any:
    """Zeros, `offset` elements past the start of a cache line."""
    size, item = int(np.prod(shape)), np.dtype(dtype).itemsize
    memory = np.full((size + offset) * item + 64, 0, np.uint8)
    start = -memory.ctypes.data % 64 + offset * item
    return memory[start : start + size * item].view(dtype).reshape(shape)


def copied(array: Any, offset: int = 0) -> Any:
    copy = aligned(array.shape, array.dtype, offset)
    copy[...] = array
    return copy


def as_tensor(array: Any) -> Any:
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


def only_move(source: Any, target: Any) -> Job:
    # Unlike an address, such a pointer keeps its array alive.
    source_side, target_side = (
        (a.ctypes.data_as(ctypes.c_void_p), ctypes.c_size_t(a.nbytes)) for a in (source, target)
    )
    return partial(_limits.only_move, *source_side, *target_side)


def only_divide(count: int) -> Job:
    return partial(_limits.only_divide, ctypes.c_size_t(count))


def share_differing(ours: Any, theirs: Any) -> float:
    if isinstance(theirs, torch.Tensor):
        theirs = theirs.contiguous().view(torch.uint8).numpy()
    theirs = theirs.reshape(-1).view(np.uint8)
    if theirs.size < ours.nbytes:
        theirs = np.stack([theirs & 15, theirs >> 4], axis=1).reshape(-1)
    differs = ours.reshape(-1).view(f"u{ours.itemsize}") != theirs.view(f"u{ours.itemsize}")
    at = np.flatnonzero(differs)
    both_nan = np.isnan(ours.reshape(-1)[at].astype(float)) & np.isnan(theirs.view(ours.dtype)[at].astype(float))
    return float((at.size - both_nan.sum()) / ours.size)


def best_seconds(jobs: dict[str, Job], peers: Peers) -> dict[str, float]:
    """Goes round all the jobs in turn, so that each meets the same noise. A peer far behind another drops out."""
    timers = {name: timeit.Timer(job) for name, job in jobs.items()}
    best = {name: timer.timeit(1) for name, timer in timers.items()}
    for done in range(ROUNDS):
        for name, timer in timers.items():
            if done == 0 or name not in peers or best[name] < 2 * min(map(best.__getitem__, peers)):
                calls = 1 + int(BATCH_SECONDS / best[name])
                best[name] = min(best[name], timer.timeit(calls) / calls)
    return best


def race(case: Case) -> Row:
    case.ours()
    if not case.is_right():
        raise SystemExit(f"{case.name}: the kernel differs from the reference")
    ours = case.out.copy()
    differing = {}
    for name, job in case.peers.items():
        case.out.view(f"u{ours.itemsize}")[...] ^= 1
        differing[name] = share_differing(ours, job())
        case.out[...] = ours
    peers = {name: job for name, job in case.peers.items() if differing[name] <= MOST_DIFFERING}
    limits = {f"limit {i}": job for i, job in enumerate(case.limits)}
    seconds = best_seconds({"ours": case.ours, "python": case.from_python, **peers, **limits}, peers)
    peer = min(peers, key=seconds.__getitem__, default=None)
    return Row(
        case.name,
        case.elements,
        seconds["ours"],
        seconds["python"],
        None if peer is None else (peer, seconds[peer], differing[peer]),
        [name for name in case.peers if name not in peers],
        # The limits run on one thread.
        max(map(seconds.__getitem__, limits)) if torch.get_num_threads() == 1 else 0,
        case.goal,
    )
