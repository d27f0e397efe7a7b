"""The results of races, as Markdown and as a chart."""

import math
import statistics
from pathlib import Path
from typing import NamedTuple

# Under this many elements, the call is much of the time, and the goal is only not to lose.
IN_CACHE = 1 << 15
NOISE = 0.05


class Row(NamedTuple):
    name: str
    elements: int
    seconds: float
    python_seconds: float
    peer: tuple[str, float, float] | None
    """The fastest that agrees: its name, its seconds, and the share of its results that differ."""
    disagreeing: list[str]
    limit_seconds: float
    goal: tuple[float, float]

    @property
    def ratio(self) -> float:
        return self.peer[1] / self.seconds if self.peer else math.inf

    @property
    def meets_goal(self) -> bool:
        return self.ratio >= self.goal[0] or self.limit_seconds / self.seconds >= self.goal[1]

    def cells(self) -> list[str]:
        is_small = self.elements < IN_CACHE
        peer = ["None", ""]
        if self.peer:
            peer = [self.peer[0] + (f", {self.peer[2]:.2%} differ" if self.peer[2] else ""), f"{self.ratio:.2f}x"]
        if self.disagreeing:
            peer[0] += f" (other results: {'; '.join(self.disagreeing)})"
        return [
            self.name,
            f"{self.elements:,}",
            f"{self.elements / self.seconds / 1e9:.1f}",
            *peer,
            "" if is_small or not self.limit_seconds else f"{self.limit_seconds / self.seconds:.0%}",
            "" if is_small or not self.peer else "met" if self.meets_goal else "missed",
            f"{(self.python_seconds - self.seconds) * 1e6:.1f}" if is_small else "",
        ]


def print_table(header: str, rows: list[list[str]]) -> None:
    if rows:
        columns = header.split(" | ")
        print("", *(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows]), sep="\n", flush=True)


def print_rows(title: str, rows: list[Row]) -> None:
    print_table(
        f"{title} | Elements | G/s | Fastest peer | Ratio | Of the limit | Goal | Python adds, µs",
        [row.cells() for row in sorted(rows, key=lambda row: row.ratio)],
    )


def summary(title: str, rows: list[Row]) -> list[str]:
    raced = [row for row in rows if row.peer]
    with_goal = [row for row in raced if row.elements >= IN_CACHE]
    return [
        title,
        str(len(raced)),
        f"{statistics.median(row.ratio for row in raced):.1f}x" if raced else "",
        f"{sum(row.meets_goal for row in with_goal)} of {len(with_goal)}",
        str(sum(row.ratio < 1 - NOISE for row in raced if row.elements >= 1000)),
    ]


def draw_chart(rows: list[Row], path: Path) -> None:
    """Each case at the sizes near 2^16, against its fastest peer."""
    from matplotlib import figure, rcParams

    shown = sorted((row for row in rows if row.peer and 1 << 15 <= row.elements < 1 << 17), key=lambda row: row.ratio)
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "exactile", "font.size": 9})
    chart = figure.Figure(figsize=(8, 1 + 0.2 * len(shown)), layout="constrained")
    axes = chart.subplots()
    axes.barh([row.name for row in shown], [row.ratio - 1 for row in shown], left=1, color="#3b6ea5")
    for position, row in enumerate(shown):
        axes.text(1.05 * max(row.ratio, 1), position, f"{row.ratio:.2f}x {row.peer and row.peer[0]}", va="center")
    axes.set(xscale="log", xlim=(0.5, 1000), xlabel="Speed over the fastest peer, in cache", ylim=(-1, len(shown)))
    axes.set_xticks([1, 2, 4, 10, 30, 100], ["1x", "2x", "4x", "10x", "30x", "100x"])
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    chart.savefig(path, metadata={"Date": None})
