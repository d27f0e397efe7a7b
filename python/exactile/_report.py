import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from exactile._native import Run, merge


@dataclass(frozen=True)
class Finding:
    """One cause of failure, with its least witness."""

    cause: str
    message: str
    count: int
    witness: dict[str, str]
    ranges: list[range]
    """The input codes that it affects; the message says if there are more."""
    waiver: str | None


@dataclass(frozen=True)
class Evidence:
    kind: str
    """"exhaustive" or "sampled"."""
    cases: int
    unspecified: int
    unverified: list[str]
    """What these cases could not show."""


class Report:
    """What was found. It is true only if the subject conforms or is waived, and prints as the command line would."""

    def __init__(self, run: Run) -> None:
        self._run = run
        (result,) = json.loads(run.json())["results"]
        evidence = result["evidence"]
        self.ok: bool = run.verdict() == "conforms"
        self.id: str = result["id"]
        self.status: str = result["status"]
        self.details: dict[str, str] = result.get("details", {})
        self.evidence = Evidence(
            evidence["kind"], evidence["cases"], evidence.get("unspecified", 0), evidence.get("unverified", [])
        )
        self.findings = [
            Finding(
                finding["cause"],
                finding["message"],
                finding["count"],
                finding.get("witness", {}),
                [range(int(span["first"], 16), int(span["last"], 16) + 1) for span in finding.get("ranges", [])],
                finding.get("waiver"),
            )
            for finding in result["findings"]
        ]

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Writes results.json, junit.xml, report.html and the replay files. Returns the path of report.html."""
        return write_reports(folder, [self])

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._run.text().rstrip()


def write_reports(folder: str | os.PathLike[str], reports: Iterable[Report], label: str | None = None) -> Path:
    """Writes several reports as one, like `Report.write`."""
    run = merge([report._run for report in reports])
    run.label = label or run.label
    run.write(folder)
    return Path(folder) / "report.html"


class ConformanceError(AssertionError):
    """The subject does not conform, or too little was judged to say."""

    def __init__(self, report: Report) -> None:
        super().__init__(repr(report))
        self.report = report

    def __reduce__(self) -> tuple[type[AssertionError], tuple[object, ...]]:
        # A report cannot be pickled, but a test runner's worker must still be able to send the message home.
        return AssertionError, self.args
