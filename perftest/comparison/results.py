"""Times from many runs, and the table made of their medians."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import geometric_mean, median
from typing import NamedTuple

WEFT = "weft"
BARE = "bare"


class Row(NamedTuple):
    name: str
    size: int


def format_size(size: int) -> str:
    for unit, suffix in ((1 << 30, "G"), (1 << 20, "M"), (1 << 10, "k")):
        if size >= unit and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size) if size else "-"


def format_number(number: float | None) -> str:
    if number is None:
        return "-"
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def format_table(lines: Sequence[Sequence[str]]) -> str:
    """Markdown, with the first line as the heading and the numbers set right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    text = ""
    for line in (lines[0], rule, *lines[1:]):
        cells = [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        text += f"| {' | '.join(cells)} |\n"
    return text


class Results:
    def __init__(self) -> None:
        self._times: dict[Row, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, library: str, output: str) -> None:
        """Takes the rows from what a benchmark printed; see portable/harness.h."""
        for line in output.splitlines():
            if line.startswith("row "):
                _, name, size, *times = line.split()
                for column, time in zip((library, BARE), times, strict=False):
                    self._times[Row(name, int(size))][column].append(float(time))

    def rows(self) -> list[Row]:
        return list(self._times)

    def time(self, row: Row, column: str) -> float | None:
        times = self._times[row].get(column)
        return median(times) if times else None

    def speedup(self, row: Row, peer: str) -> float | None:
        ours, theirs = self.time(row, WEFT), self.time(row, peer)
        return theirs / ours if ours and theirs else None

    def over_bare(self, row: Row) -> float | None:
        """From pairs that were timed together, which the machine's moods affect alike."""
        times = self._times[row]
        if BARE not in times:
            return None
        return median(ours / bare for ours, bare in zip(times[WEFT], times[BARE], strict=True))

    def table(self, peers: Sequence[str]) -> str:
        lines = [["benchmark", "bytes", "weft ns"]]
        for peer in peers:
            lines[0] += [f"{peer} ns", f"{peer}/weft"]
        lines[0] += ["bare ns", "weft/bare"]
        for row in self.rows():
            numbers = [self.time(row, WEFT)]
            for peer in peers:
                numbers += [self.time(row, peer), self.speedup(row, peer)]
            numbers += [self.time(row, BARE), self.over_bare(row)]
            lines.append([row.name, format_size(row.size), *map(format_number, numbers)])
        return format_table(lines)

    def summary(self, peer: str) -> str:
        speedups = {row: speedup for row in self.rows() if (speedup := self.speedup(row, peer))}
        if not speedups:
            return f"{peer} has none of these rows."
        by_name: dict[str, list[float]] = defaultdict(list)
        for row, speedup in speedups.items():
            by_name[row.name].append(speedup)
        worst = min(speedups, key=speedups.__getitem__)
        return (
            f"{peer}/weft: geometric mean {geometric_mean(map(geometric_mean, by_name.values())):.2f} over "
            f"{len(by_name)} benchmarks, {geometric_mean(speedups.values()):.2f} over their {len(speedups)} rows; "
            f"lowest {speedups[worst]:.2f} ({worst.name}, {format_size(worst.size)})"
        )
