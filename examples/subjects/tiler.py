"""An element-wise tiler that `exactile fuzz` can drive: a shape as JSON on stdin, its plan as JSON on stdout.

exactile fuzz --time 60 --machine ascend-950 --tiler 'python3 tiler.py'
"""

import json
import sys

Plan = dict[str, object]


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def core_plan(begin: int, end: int, tile: int, size: int) -> Plan:
    """One core loads whole tiles in a loop, and then a tail."""
    loops, tail = divmod(end - begin, tile)
    return {
        "ranges": [[begin, end]],
        "buffers": [{"name": name, "bytes": tile * size, "count": 2} for name in ("in", "out")],
        "copies": [
            {"buffer": "in", "offset": begin * size, "bytes": tile * size, "repeat": loops},
            {"buffer": "in", "offset": (end - tail) * size, "bytes": tail * size},
        ],
    }


def plan(elements: int, size: int, machine: dict[str, int]) -> Plan:
    grain = machine["alignment"] // size
    each = max(ceil_div(ceil_div(elements, grain), machine["cores"]), 1) * grain
    # An input and an output, each double-buffered.
    tile = min(machine["memory"] // 4, machine["block_bytes_limit"]) // size // grain * grain
    cores = [core_plan(begin, min(begin + each, elements), tile, size) for begin in range(0, elements, each)]
    return {"grain": machine["alignment"], "cores": cores}


if __name__ == "__main__":
    case = json.load(sys.stdin)
    json.dump(plan(case["elements"], case["element_bytes"], case["machine"]), sys.stdout)
