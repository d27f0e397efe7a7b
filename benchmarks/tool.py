"""Times the tool itself: its monitor, its judges and its commands."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tables import print_table

E4M3 = "--from float32 --to float8_e4m3fn"


class Programs(NamedTuple):
    build: Path
    testfloat: Path | None

    def rates(self, pattern: str, repeats: int) -> dict[str, float]:
        """The best items a second of each benchmark in benchmarks.cpp, with their repeats interleaved."""
        options = [
            f"filter={pattern}",
            "format=json",
            f"repetitions={repeats}",
            "enable_random_interleaving",
            "min_time=0.02",
        ]
        output = subprocess.check_output([self.build / "bin/benchmarks", *(f"--benchmark_{o}" for o in options)])
        runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
        runs.sort(key=lambda run: run["items_per_second"])
        return {run["name"].removesuffix("/real_time"): run["items_per_second"] for run in runs}


def cost_of_checking(programs: Programs) -> None:
    rates = programs.rates("^op/", repeats=5)
    cases = [name.removesuffix("/checked") for name in rates if name.endswith("/checked")]
    costs = sorted(((rates[f"{case}/unchecked"] / rates[f"{case}/checked"], case) for case in cases), reverse=True)
    print_table("Simulated | Cost of checking", [[case.removeprefix("op/"), f"{cost:.2f}x"] for cost, case in costs])


def testfloat_rate(folder: Path, divides: bool) -> float:
    """Cases a second: the slow model's divisions, or float32 to float16 through the generator and the verifier."""
    cases = 20_000_000
    start = time.perf_counter()
    if divides:
        # At level 2 it does every pair of its operands, and says how many.
        command = [str(folder / "testsoftfloat"), "-level", "2", "-rnear_even", "f32_div"]
        said = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
        cases = max(map(int, re.findall(r"(\d+) tests", said)))
    else:
        generate = [str(folder / "testfloat_gen"), "-rnear_even", "-n", str(cases), "f32_to_f16"]
        with subprocess.Popen(generate, stdout=subprocess.PIPE) as generator:
            verify = [str(folder / "testfloat_ver"), "-rnear_even", "f32_to_f16"]
            subprocess.run(verify, stdin=generator.stdout, capture_output=True, check=True)
    return cases / (time.perf_counter() - start)


def judging(programs: Programs) -> None:
    rows = []
    for name, rate in sorted(programs.rates("^(sweep|reference|alone)/", repeats=2).items()):
        theirs = programs.testfloat and testfloat_rate(programs.testfloat, divides=name.endswith("divide"))
        against = [f"{theirs / 1e6:.1f}", f"{rate / theirs:.1f}x"] if theirs else ["not run"] * 2
        rows.append([name, f"{rate / 1e6:.0f}", f"{2**32 / rate:.2f}", *against])
    print_table("Judging | M cases/s | Seconds for 2^32 | TestFloat, M cases/s | Ratio", rows)


class Shell(NamedTuple):
    """Runs command lines in a folder of their own."""

    programs: Programs
    folder: Path

    def row(self, label: str, line: str, status: int = 0, repeats: int = 1) -> list[str]:
        words = line.replace("exactile", str(self.programs.build / "bin/exactile"), 1).split()
        best = float("inf")
        for _ in range(repeats):
            for old in self.folder.glob("new.*"):
                old.unlink()
            start = time.perf_counter()
            done = subprocess.run(["time", "--format=%M", *words], cwd=self.folder, capture_output=True, text=True)
            best = min(best, time.perf_counter() - start)
            if done.returncode != status:
                raise SystemExit(f"{line}: exit status {done.returncode}\n{done.stderr}")
        return [label, f"{best:.3f}", f"{int(done.stderr.split()[-1]) / 1024:.0f}"]

    def write_inputs(self, mebibytes: int) -> None:
        import numpy as np

        random = np.random.default_rng(1)
        pattern = random.standard_normal(1 << 22, np.float32)
        with (self.folder / "in.bin").open("wb") as file:
            for done in range(0, mebibytes << 18, pattern.size):
                pattern[: (mebibytes << 18) - done].tofile(file)


def files(programs: Programs) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(programs, Path(folder))
        for size in (410, 4096):
            shell.write_inputs(size)
            rows.append(shell.row(f"`cp`, {size} MiB", "cp --reflink=never in.bin new.bin", repeats=3))
            rows.append(shell.row(f"`convert`, {size} MiB", f"exactile convert {E4M3} in.bin new.bin", repeats=3))
            (shell.folder / "new.bin").rename(shell.folder / "out.bin")
            verify = f"exactile verify {E4M3} --input in.bin --output out.bin"
            rows.append(shell.row(f"`verify`, {size} MiB", verify, repeats=3))
        for size in (4, 40):
            shell.write_inputs(size)
            shell.row("", "exactile convert --from float32 --to float8_e5m2 in.bin out.bin")
            rows.append(shell.row(f"`verify`, {size} MiB, every value wrong", verify, status=1))
    print_table("Files, float32 to E4M3FN | Seconds | Peak MiB", rows)


def commands(programs: Programs) -> None:
    library = f"--library {programs.build}/examples/libeigen_casts.so --symbol to_bfloat16"
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(programs, Path(folder))
        rows = [
            shell.row("Start-up: `list formats`", "exactile list formats", repeats=5),
            shell.row("`check --library`", f"exactile check --from float32 --to bfloat16 {library}"),
            shell.row("`prove`", "exactile prove"),
            shell.row("`check`, proofs included", "exactile check --out all"),
            shell.row("`report` of that run", "exactile report all --out again"),
        ]
        for seconds in (3, 30):
            row = shell.row("", f"exactile fuzz --time {seconds} --out {seconds}")
            results = json.loads((shell.folder / f"{seconds}/results.json").read_text())["results"]
            rate = sum(result["evidence"]["cases"] for result in results) / seconds
            rows.append([f"`fuzz --time {seconds}`: {rate:,.0f} cases a second", *row[1:]])
    print_table("Command | Seconds | Peak MiB", rows)


PARTS: dict[str, Callable[[Programs], None]] = {
    "checking": cost_of_checking,
    "judging": judging,
    "files": files,
    "commands": commands,
}
