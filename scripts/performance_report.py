#!/usr/bin/env python3
"""Rewrites the tables and the chart of docs/performance.md.

    scripts/performance_report.py [ROWS.jsonl ...]

The files hold what the benchmarks print with --json. Their rows replace those of the same name in
docs/performance.jsonl, which is the record that the page is made from.
"""

import json
import math
import re
import sys
from html import escape
from pathlib import Path
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGE, RECORD, CHART = (DOCS / f"performance.{extension}" for extension in ("md", "jsonl", "svg"))
GROUPS = {"folder": "Whole processes", "process": "Whole processes", "cliff": "Cliffs", "growth": "Growth"}
SECTIONS = ("Whole processes", "Kernels", "Cliffs")

COLUMN_WIDTH, LABEL_WIDTH, LINE_HEIGHT = 590, 250, 15
PIXELS_PER_DECADE, LEAST_RATIO, GREATEST_RATIO = 52, 0.01, 1000
FASTER, SLOWER = "#2a78b8", "#d1495b"


def section_of(row: Row) -> str:
    return GROUPS.get(row["name"].split()[1], "Kernels")


def rows_in(rows: list[Row], section: str, device: str) -> list[Row]:
    return [row for row in rows if section_of(row) == section and row["name"].startswith(device)]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def model_of(row: Row) -> str:
    return str(row["device"].split(",")[0])


def table(header: list[str], lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *lines))


def cells_of(row: Row, machine: str) -> list[str]:
    def speed(seconds: float) -> str:
        return f"{figure(row['files'] / seconds)} files/s" if "files" in row else duration(seconds)

    notes = []
    if row.get("copy_share"):
        notes.append(f"{row['copy_share']:.0%} of a copy")
    if "files" in row:
        notes.append(f"{row['files']:,} files")
    if "file_bytes" in row:
        notes.append(f"{row['file_bytes'] / 1e3:,.0f} kB each, peer {row['peer_file_bytes'] / 1e3:,.0f}")
    return [
        row["name"],
        machine,
        speed(row["seconds"]),
        row["peer"],
        speed(row["peer_seconds"]),
        f"**{figure(row['ratio'])}x**",
        "; ".join(notes),
    ]


def results(rows: list[Row]) -> str:
    models = list(
        dict.fromkeys(map(model_of, sorted(rows, key=lambda row: not row["name"].startswith("gpu"))))
    )
    letters = {model: chr(ord("A") + index) for index, model in enumerate(models)}
    hardware = [
        [letters[model], max((row["device"] for row in rows if model_of(row) == model), key=len)]
        for model in models
    ]
    lines = []
    for section in SECTIONS:
        lines.append([f"**{section}**", *[""] * 6])
        for device in ("gpu", "cpu"):
            lines += [cells_of(row, letters[model_of(row)]) for row in rows_in(rows, section, device)]
    header = ["Row", "On", "warpix", "Peer", "Its speed", "Ratio", "Notes"]
    return table(["On", "Hardware"], hardware) + "\n" + table(header, lines)


def growth(rows: list[Row]) -> str:
    lines = [
        [
            row["name"].replace(" growth", ""),
            f"{duration(row['peer_seconds'])} to {duration(row['seconds'])}",
            f"{figure(row['seconds'] / row['peer_seconds'])}x",
            f"{row['peer_peak_bytes'] / 1e6:,.0f} to {row['peak_bytes'] / 1e6:,.0f} MB",
            f"{figure(row['peak_bytes'] / row['peer_peak_bytes'])}x",
        ]
        for row in rows_in(rows, "Growth", "")
    ]
    return table(["From a tenth of it to", "Time", "Grows", "Peak host memory", "Grows"], lines)


def position(ratio: float) -> float:
    within = min(max(ratio, LEAST_RATIO), GREATEST_RATIO)
    return round(LABEL_WIDTH + PIXELS_PER_DECADE * math.log10(within / LEAST_RATIO), 1)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{attributes}>{escape(content)}</text>'


def chart_bar(row: Row, y: int) -> list[str]:
    left, right = sorted((position(1), position(row["ratio"])))
    colour = FASTER if row["ratio"] >= 1 else SLOWER
    parts = [
        text(LABEL_WIDTH - 6, y, re.sub(r"^\w+ (cliff |process )?", "", row["name"]), ' text-anchor="end"'),
        f'<rect x="{left}" y="{y - 9}" width="{max(right - left, 1):.1f}" height="10" fill="{colour}"/>',
    ]
    peer = "" if section_of(row) == "Cliffs" else re.sub(r" [\d.-]{3,}", "", row["peer"])
    return [*parts, text(right + 4, y, f"{figure(row['ratio'])}x {peer}")]


def chart_column(rows: list[Row], device: str) -> tuple[list[str], int]:
    """Its elements and its height."""
    parts, y = [], 56
    for section in SECTIONS:
        y += LINE_HEIGHT + 8
        parts.append(
            text(
                LABEL_WIDTH - 6,
                y,
                f"{device.upper()}: {section.lower()}",
                ' text-anchor="end" font-weight="bold"',
            )
        )
        for row in rows_in(rows, section, device):
            y += LINE_HEIGHT
            parts += chart_bar(row, y)
    grid = []
    for ratio in (0.1, 1, 10, 100, 1000):
        grid.append(
            f'<path d="M{position(ratio)} 62V{y + 6}" stroke="{"#666" if ratio == 1 else "#e2e2e2"}"/>'
        )
        grid.append(text(position(ratio), 56, f"{ratio}x", ' text-anchor="middle"'))
    return grid + parts, y + 16


def chart(rows: list[Row]) -> str:
    columns = [chart_column(rows, device) for device in ("gpu", "cpu")]
    width, height = 2 * COLUMN_WIDTH, max(height for _, height in columns)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(
            12,
            20,
            "How many times faster warpix is than each row's peer",
            ' font-size="15" font-weight="bold"',
        ),
        text(
            12,
            36,
            "Logarithmic. Blue is faster than the peer, and red is slower.",
        ),
    ]
    for index, (elements, _) in enumerate(columns):
        parts += [f'<g transform="translate({index * COLUMN_WIDTH})">', *elements, "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def with_block(page: str, name: str, content: str) -> str:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    return f"{page[: page.index(start) + len(start)]}\n{content}\n{page[page.index(end) :]}"


def main() -> None:
    if any(word.startswith("-") for word in sys.argv[1:]):
        sys.exit(__doc__)
    lines = (line for path in (RECORD, *map(Path, sys.argv[1:])) for line in path.read_text().splitlines())
    rows = list({row["name"]: row for row in map(json.loads, lines)}.values())
    page = with_block(with_block(PAGE.read_text(), "results", results(rows)), "growth", growth(rows))
    RECORD.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    PAGE.write_text(page)
    CHART.write_text(chart(rows))


if __name__ == "__main__":
    main()
