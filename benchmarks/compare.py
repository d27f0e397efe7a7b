"""Times each benchmark beside its peers, in alternating rounds, and prints Markdown tables, worst ratio first."""

import argparse
import json
import math
import re
import subprocess
import time
import timeit
from pathlib import Path

import peers

ROUNDS = 3
REPEATS = 3


class Ours:
    def __init__(self, build: Path, pattern: str) -> None:
        self.program = build / "bin/benchmarks"
        listed = subprocess.check_output([self.program, "--benchmark_list_tests"], text=True).split()
        self.names = [name for name in listed if re.search(pattern, name)]

    def measure(self, name: str) -> tuple[float, float]:
        """The best seconds a call, and the items in a call. The time is the CPU's, unless the name says otherwise."""
        options = [f"filter=^{name}$", "format=json", f"repetitions={REPEATS}", "min_time=0.02"]
        output = subprocess.check_output([self.program, *(f"--benchmark_{option}" for option in options)])
        runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
        best = max(runs, key=lambda run: run["items_per_second"])
        seconds = best["real_time" if name.endswith("real_time") else "cpu_time"] * 1e-9
        return seconds, best["items_per_second"] * seconds

    def under(self, prefix: str) -> list[str]:
        return [name for name in self.names if name.startswith(prefix)]


def best_seconds(job: peers.Job) -> float:
    timer = timeit.Timer(job, timer=time.process_time)
    calls = max(1, int(0.02 / min(timer.repeat(number=1, repeat=2))))
    return min(timer.repeat(number=calls, repeat=REPEATS)) / calls


def print_table(header: str, rows: list[list[str]]) -> None:
    if rows:
        columns = header.split(" | ")
        print("", *(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows]), sep="\n", flush=True)


def race(ours: Ours, name: str, others: peers.Peers) -> tuple[float, list[str]]:
    """Our speed over the fastest peer's, and the cells that show it."""
    rounds = [(ours.measure(name), [(best_seconds(job), peer) for peer, job in others.items()]) for _ in range(ROUNDS)]
    seconds, items = min(measured for measured, _ in rounds)
    rate = f"{items / seconds / 1e9:.2f}"
    if not others:
        return math.inf, [rate, "None", "", ""]
    theirs, fastest = min(min(times) for _, times in rounds)
    return theirs / seconds, [rate, fastest, f"{items / theirs / 1e9:.2f}", f"{theirs / seconds:.1f}x"]


def cast_row(ours: Ours, name: str) -> tuple[float, list[str]]:
    _, source, target, mode, count = name.split("/")
    ratio, cells = race(ours, name, peers.cast_peers(source, target, mode, int(count)))
    return ratio, [f"{source} to {target}" + ("" if mode.startswith("nearest") else f", {mode}"), count, *cells]


def op_row(ours: Ours, case: str) -> tuple[float, list[str]]:
    ratio, cells = math.inf, ["", "", "", ""]
    if f"op/{case}/native" in ours.names:
        ratio, cells = race(ours, f"op/{case}/native", peers.OP_PEERS.get(case, dict)())
    checked, unchecked = (ours.measure(f"op/{case}/{engine}")[0] for engine in ("checked", "unchecked"))
    return ratio, [case, *cells, f"{checked / unchecked:.2f}x"]


def worst_first(rows: list[tuple[float, list[str]]]) -> list[list[str]]:
    return [cells for _, cells in sorted(rows)]


def testfloat_rate(folder: Path, divides: bool) -> float:
    """Cases a second: the slow model's divisions, or float32 to float16 through the generator and the verifier."""
    cases = 20_000_000
    start = time.perf_counter()
    if divides:
        # At level 2 it does every pair of its operands, and says how many.
        done = subprocess.run(
            [folder / "testsoftfloat", "-level", "2", "-rnear_even", "f32_div"],
            capture_output=True,
            text=True,
            check=True,
        )
        cases = max(map(int, re.findall(r"(\d+) tests", done.stdout + done.stderr)))
    else:
        generate = [str(folder / "testfloat_gen"), "-rnear_even", "-n", str(cases), "f32_to_f16"]
        with subprocess.Popen(generate, stdout=subprocess.PIPE) as generator:
            verify = [str(folder / "testfloat_ver"), "-rnear_even", "f32_to_f16"]
            subprocess.run(verify, stdin=generator.stdout, capture_output=True, check=True)
    return cases / (time.perf_counter() - start)


def judging_row(ours: Ours, name: str, testfloat: Path | None) -> list[str]:
    seconds, items = ours.measure(name)
    row = [name.removesuffix("/real_time"), f"{items / seconds / 1e6:.0f}", f"{2**32 * seconds / items:.2f}"]
    if testfloat is None:
        return [*row, "not run", "not run"]
    rate = testfloat_rate(testfloat, divides=name.endswith("divide"))
    return [*row, f"{rate / 1e6:.1f}", f"{items / seconds / rate:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--only", default="", help="a regular expression over benchmark names")
    parser.add_argument("--testfloat", type=Path, help="the folder of Berkeley TestFloat's programs")
    arguments = parser.parse_args()
    ours = Ours(arguments.build, arguments.only)
    print(peers.versions())
    print_table(
        "Cast, G elements/s | Elements | Exactile | Fastest peer | Its speed | Ratio",
        worst_first([cast_row(ours, name) for name in ours.under("cast/")]),
    )
    cases = [
        name.removeprefix("op/").removesuffix("/checked") for name in ours.under("op/") if name.endswith("/checked")
    ]
    print_table(
        "Op, G elements/s | Exactile | Fastest peer | Its speed | Ratio | Cost of checking",
        worst_first([op_row(ours, case) for case in cases]),
    )
    print_table(
        "Judging | M cases/s | Seconds for 2^32 | TestFloat, M cases/s | Ratio",
        [judging_row(ours, name, arguments.testfloat) for name in ours.under("sweep/") + ours.under("reference/")],
    )


if __name__ == "__main__":
    main()
