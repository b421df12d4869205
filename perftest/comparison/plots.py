"""SVG plots: time against size for each benchmark that has sizes, and one chart of the ratios of the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from .results import BARE, WEFT, Results, Row, format_number, format_size

WIDTH = 640
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#777777")


@dataclass(frozen=True)
class LogAxis:
    low: float
    high: float
    start: float  # in pixels
    end: float

    @staticmethod
    def around(values: Sequence[float], start: float, end: float) -> "LogAxis":
        """From a power of ten to a power of ten."""
        low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
        return LogAxis(10.0**low, 10.0**high, start, end)

    def at(self, value: float) -> float:
        return self.start + (self.end - self.start) * math.log(value / self.low, self.high / self.low)

    def decades(self) -> list[float]:
        return [10.0**power for power in range(round(math.log10(self.low)), round(math.log10(self.high)) + 1)]


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(points: Sequence[tuple[float, float]], colour: str = "#dddddd", width: int = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def document(height: int, title: str, shapes: Iterator[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            text(WIDTH / 2, 20, title),
            *shapes,
            "</svg>\n",
        ]
    )


def curves(results: Results, rows: Sequence[Row], columns: Sequence[str]) -> Iterator[str]:
    series = {column: [(row.size, time) for row in rows if (time := results.time(row, column))] for column in columns}
    x = LogAxis(rows[0].size, rows[-1].size, 90, WIDTH - 100)
    y = LogAxis.around([time for points in series.values() for _, time in points], 320, 40)
    for tick in y.decades():
        yield line([(x.start, y.at(tick)), (x.end, y.at(tick))])
        yield text(x.start - 8, y.at(tick) + 4, format_number(tick), "end")
    for row in rows[:: math.ceil(len(rows) / 12)]:
        yield text(x.at(row.size), y.start + 18, format_size(row.size))
    yield text((x.start + x.end) / 2, y.start + 38, "bytes")
    for index, (column, points) in enumerate(item for item in series.items() if item[1]):
        yield line([(x.at(size), y.at(time)) for size, time in points], COLOURS[index], 2)
        yield text(x.end + 12, y.end + 10 + 18 * index, column, "start", COLOURS[index])


def bars(speedups: dict[str, float]) -> Iterator[str]:
    x = LogAxis.around([1, *speedups.values()], 170, WIDTH - 50)
    bottom = 40 + 20 * len(speedups)
    for tick in x.decades():
        yield line([(x.at(tick), 34), (x.at(tick), bottom)])
        yield text(x.at(tick), bottom + 16, format_number(tick))
    for index, (name, speedup) in enumerate(speedups.items()):
        y = 48 + 20 * index
        yield text(x.start - 8, y + 4, name, "end")
        yield line([(x.at(1), y), (x.at(speedup), y)], COLOURS[speedup < 1], 13)
        yield text(x.at(max(speedup, 1)) + 5, y + 4, format_number(speedup), "start")


def write_plots(results: Results, peers: Sequence[str], folder: Path) -> None:
    by_name: dict[str, list[Row]] = {}
    for row in results.rows():
        by_name.setdefault(row.name, []).append(row)
    for name, rows in by_name.items():
        if len(rows) > 1:
            shapes = curves(results, rows, [WEFT, *peers, BARE])
            (folder / f"{name}.svg").write_text(document(370, f"{name}: nanoseconds per call", shapes))
    single = [rows[0] for rows in by_name.values() if len(rows) == 1]
    for peer in peers:
        if speedups := {row.name: speedup for row in single if (speedup := results.speedup(row, peer))}:
            chart = document(70 + 20 * len(speedups), f"{peer}'s time over Weft's", bars(speedups))
            (folder / f"against-{peer}.svg").write_text(chart)
