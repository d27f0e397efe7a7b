"""Holds each folder to the includes that the architecture allows it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PLANNING = ["core/", "optimized/planners/", "optimized/recipe", "optimized/rounding_core"]
JUDGE = ["core/", "reference/", "simulator/", "optimized/", "properties/judge/", "properties/ops/"]
SUITE = [*JUDGE, "proofs/", "properties/suite/"]
FUZZ = [*SUITE, "properties/fuzz/", "properties/faults/"]

# The longest prefix of a file's path decides.
MAY_INCLUDE = {
    "core/": ["core/"],
    "reference/": ["core/", "reference/"],
    "simulator/": ["core/", "simulator/"],
    "optimized/": ["core/", "simulator/", "optimized/"],
    "optimized/planners/": PLANNING,
    "optimized/recipe": PLANNING,
    "optimized/rounding_core": PLANNING,
    "proofs/": [*PLANNING, "proofs/"],
    "properties/judge/": JUDGE,
    "properties/ops/": JUDGE,
    "properties/suite/": SUITE,
    "properties/fuzz/": FUZZ,
    "properties/faults/": FUZZ,
    "reports/": ["core/", "reports/"],
}
ONLY_IN = {"hwy/": "optimized/simd/", "z3": "proofs/", "rapidcheck": ("properties/suite/", "properties/fuzz/")}


def violations(path, text):
    layers = [prefix for prefix in MAY_INCLUDE if path.startswith(prefix)]
    if not layers or "/tests/" in path:
        return []
    allowed = tuple(MAY_INCLUDE[max(layers, key=len)])
    found = [name for name in re.findall(r'^#include "(.+)"', text, re.M) if not name.startswith(allowed)]
    for name in re.findall(r"^#include <(.+)>", text, re.M):
        found += [name for start, home in ONLY_IN.items() if name.startswith(start) and not path.startswith(home)]
    return [f"{path} includes {name}" for name in found]


class Layers(unittest.TestCase):
    def test_the_tree_keeps_to_them(self):
        folders = {prefix.split("/")[0] for prefix in MAY_INCLUDE}
        files = [file for folder in folders for file in (ROOT / folder).rglob("*.?pp")]
        self.assertGreater(len(files), 50)
        self.assertEqual([v for f in files for v in violations(str(f.relative_to(ROOT)), f.read_text())], [])

    def test_a_kernel_may_not_include_the_reference(self):
        self.assertTrue(violations("optimized/converter.cpp", '#include "reference/convert.hpp"'))

    def test_a_planner_may_include_neither_highway_nor_the_simulator(self):
        text = '#include <hwy/highway.h>\n#include "simulator/tile.hpp"'
        self.assertEqual(len(violations("optimized/planners/plan.hpp", text)), 2)


if __name__ == "__main__":
    unittest.main()
