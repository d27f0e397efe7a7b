"""Runs every benchmark, and prints Markdown tables with the worst ratio first."""

import argparse
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import tool
from tables import Row, draw_chart, print_rows, print_table, summary

PEERS = ("torch", "torchao", "onnxruntime", "numkong", "numpy", "ml_dtypes", "en_dtypes")
# ONNX Runtime has no such switch.
HELD_TO_AVX2 = {
    "EXACTILE_SIMD": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
SETTINGS = {"best": "One thread", "avx2": "One thread, AVX2", "threads": "Two threads"}


def races(build: Path, setting: str, pattern: str) -> dict[str, list[Row]]:
    """Needs a process of its own, since every library reads its setting as it is imported."""
    threads = 2 if setting == "threads" else 1
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    if setting == "avx2":
        os.environ.update(HELD_TO_AVX2)
        # Given what it compiled for AVX-512, PyTorch would crash.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(build / "benchmarks/compiled-for-avx2")
    import cast_cases
    import numkong
    import op_cases
    import torch
    from race import race

    torch.set_num_threads(threads)
    for capability in ("skylake", "icelake", "genoa", "turin", "sapphire", "diamond") if setting == "avx2" else ():
        numkong.disable_capability(capability)
    groups = {"main casts": cast_cases.main_casts(), "ops": op_cases.every_op()}
    if threads == 1:
        groups |= {"hard casts": cast_cases.hard_casts(), "every pair": cast_cases.every_pair()}
    is_shared = re.compile(r" \d{8,}$" if threads == 2 else "").search
    return {
        group: [race(make()) for name, make in cases if is_shared(name) and re.search(pattern, f"{group}: {name}")]
        for group, cases in groups.items()
    }


def main() -> None:
    parts = [*SETTINGS, *tool.PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", default="", help="a regular expression over 'GROUP: NAME ELEMENTS'")
    parser.add_argument("--testfloat", type=Path, help="the folder of Berkeley TestFloat's programs")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the one-thread ratios in")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.environ["EXACTILE_LIMITS"] = str(build / "benchmarks/liblimits.so")
    print(", ".join(f"{name} {version(name)}" for name in PEERS))

    summaries = []
    for setting in filter(arguments.parts.__contains__, SETTINGS):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            groups = pool.submit(races, build, setting, arguments.only).result()
        for group, rows in groups.items():
            print_rows(f"{SETTINGS[setting]}: {group}", rows)
            summaries += [summary(f"{SETTINGS[setting]}: {group}", rows)] if rows else []
        if setting == "best" and arguments.chart:
            draw_chart(groups["main casts"] + groups["ops"], arguments.chart)
    print_table("Group | Races | Median ratio | Goal met | Slower than a peer", summaries)
    for part in filter(arguments.parts.__contains__, tool.PARTS):
        tool.PARTS[part](tool.Programs(build, arguments.testfloat))


if __name__ == "__main__":
    main()
