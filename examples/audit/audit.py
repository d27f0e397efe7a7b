"""Judges each installed library's casts against what it promises, and writes one report that compares them.

Exit status: 0 if all conform, 1 if any does not, 2 for a bad argument or a library that is not installed.
"""

import argparse
import importlib.util
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from libraries import LIBRARIES, Cast, label_of

import exactile

PROBE = 1 << 20


def sweep_seconds(cast: Cast) -> float:
    """The processor time that the library would take over all 2^32 inputs, from stretches spread among them."""
    starts = np.arange(0, 1 << 32, 1 << 24, dtype=np.uint32) + 0x345678
    x = (starts[:, None] + np.arange(PROBE // len(starts), dtype=np.uint32)).ravel().view(np.float32)
    start = time.process_time()
    with np.errstate(all="ignore"):
        for part in np.split(x, 16):
            cast.function(sys.modules["torch"].from_numpy(part) if cast.options.get("arrays") else part)
    return (time.process_time() - start) * (1 << 32) / PROBE


def audit(library: str, limit: float, threads: int) -> list[exactile.Report]:
    label = label_of(library)
    reports = []
    for cast in LIBRARIES[library]():
        sweeps = cast.source == "float32" and sweep_seconds(cast) < limit
        options = {"exhaustive": sweeps, "threads": threads, "label": label, **cast.options}
        reports.append(report := exactile.check(cast.function, cast.source, cast.to, **options))
        print(label, str(report) if report.findings else str(report).splitlines()[0], flush=True)
    return reports


def cell(reports: list[exactile.Report]) -> str:
    if not reports:
        return ""
    causes = sorted({finding.cause for report in reports for finding in report.findings})
    verdict = "ok" if all(reports) else f"**{', '.join(causes) or 'not judged'}**"
    return verdict + ("" if all(report.evidence.kind == "exhaustive" for report in reports) else " (sampled)")


def comparison(by_library: dict[str, list[exactile.Report]]) -> str:
    """A Markdown table with a row for each pair of formats, over all of its modes and options."""
    pairs: dict[tuple[str, ...], dict[str, list[exactile.Report]]] = defaultdict(lambda: defaultdict(list))
    for library, reports in by_library.items():
        for report in reports:
            pairs[tuple(report.id.split("/")[1:3])][library].append(report)
    rows = [["From", "To", *map(label_of, by_library)], ["---"] * (2 + len(by_library))]
    rows += [[*pair, *(cell(pairs[pair][library]) for library in by_library)] for pair in sorted(pairs)]
    legend = "Every input was judged, unless a cell says that they were sampled. report.html has each witness.\n\n"
    return legend + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=f"any of {', '.join(LIBRARIES)}; default all")
    parser.add_argument("--out", type=Path, default=Path("exactile-audit"), help="folder for the report")
    parser.add_argument(
        "--sweep-seconds",
        type=float,
        default=60,
        help="sweep all float32 inputs of each cast that takes less processor time than this; default %(default)s",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    libraries = list(dict.fromkeys(arguments.libraries or LIBRARIES))
    for library in libraries:
        if library not in LIBRARIES:
            parser.error(f"unknown library {library!r}; choose from {', '.join(LIBRARIES)}")
        for needed in [library, *(["onnx"] if library == "onnxruntime" else [])]:
            if importlib.util.find_spec(needed) is None:
                parser.error(f"{needed} is not installed")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))

    by_library = {library: audit(library, arguments.sweep_seconds, arguments.threads) for library in libraries}
    reports = [report for reports in by_library.values() for report in reports]
    print("report:", exactile.write_reports(arguments.out, reports, "Library audit"))
    (arguments.out / "comparison.md").write_text(comparison(by_library))
    print("side by side:", arguments.out / "comparison.md")
    return 0 if all(reports) else 1


if __name__ == "__main__":
    sys.exit(main())
