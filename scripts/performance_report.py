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
Rows: TypeAlias = dict[str, Row]

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGE, RECORD, CHART = (DOCS / f"performance.{extension}" for extension in ("md", "jsonl", "svg"))
DEVICES = ("gpu", "cpu")

# What the page calls each row, and its name in the record after the device.
JOBS = {
    "Rotate 1080p, JPEG to JPEG": "folder rotate, jpg to jpg",
    "Rotate 1080p, JPEG to PNG": "folder rotate, jpg to png",
    "Rotate 1080p, PNG to PNG": "folder rotate, png to png",
    "Sobel 1080p, JPEG to PNG": "folder sobel, jpg to png",
    "Shrink ImageNet-sized JPEGs": "folder resize, ImageNet-sized jpg",
    "Shrink 12-megapixel JPEGs": "folder resize, 12-megapixel jpg",
    "ImageNet-sized JPEGs to one array": "folder ImageNet-sized jpg to one NCHW array",
    "Rotate 64x64 thumbnails": "folder 100,000 thumbnails",
    "SIFT features of 1080p JPEGs": "folder features, jpg to npz",
    "Align 1080p JPEGs": "folder align, jpg to jpg",
}
KERNELS = {
    "Affine warp": "warp affine linear u8x3",
    "Perspective warp": "warp perspective linear u8x3",
    "Linear shrinking": "resize linear to 1000x562 u8x3",
    "Lanczos shrinking": "resize lanczos to 1000x562 u8x3",
    "Cubic enlarging": "resize cubic to 5120x2880 u8x3",
    "Gaussian blur": "convolve gaussian 2 u8x3",
    "Sharpening": "convolve sharpen 3x3 u8x3",
    "Median 5x5": "convolve median 5 u8x1",
    "Canny": "canny u8x1",
}
GROWTH = ("100,000 thumbnails", "one image of 400 megapixels")

LABEL_WIDTH, COLUMN_WIDTH, LINE_HEIGHT = 240, 340, 19
PIXELS_PER_DECADE, LEAST_RATIO = 90, 0.4
FASTER, SLOWER = "#2a78b8", "#d1495b"


def figure(value: float) -> str:
    return (
        f"{float(f'{value:.3g}'):,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1.1 else f"{value:.2f}"
    )


def table(header: list[str], lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *lines))


def results(rows: Rows) -> str:
    def cell(row: Row) -> str:
        return f"{figure(row['files'] / row['seconds'])} (**{figure(row['ratio'])}x**)"

    lines = [[job, *(cell(rows[f"{device} {name}"]) for device in DEVICES)] for job, name in JOBS.items()]
    return table(["Files a second, and times OpenCV's", "With the GPU", "CPU alone"], lines)


def growth(rows: Rows) -> str:
    def line(name: str, row: Row) -> list[str]:
        return [
            name.capitalize(),
            f"{row['peer_seconds']:.2f} to {row['seconds']:.2f} s",
            f"{row['peer_peak_bytes'] / 1e6:,.0f} to {row['peak_bytes'] / 1e6:,.0f} MB",
        ]

    lines = [line(name, rows[f"gpu growth {name}"]) for name in GROWTH]
    return table(["From a tenth of it to", "Time", "Peak host memory"], lines)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{attributes}>{escape(content)}</text>'


def position(column: int, ratio: float) -> float:
    decades = math.log10(max(ratio, LEAST_RATIO) / LEAST_RATIO)
    return round(LABEL_WIDTH + column * COLUMN_WIDTH + PIXELS_PER_DECADE * decades, 1)


def bar(column: int, y: int, row: Row) -> list[str]:
    left, right = sorted((position(column, 1), position(column, row["ratio"])))
    colour = FASTER if row["ratio"] >= 1 else SLOWER
    peer = re.sub(r" [\d.-]{3,}", "", row["peer"])
    return [
        f'<rect x="{left}" y="{y - 11}" width="{max(right - left, 1):.1f}" height="13" fill="{colour}"/>',
        text(right + 5, y, f"{figure(row['ratio'])}x {peer}"),
    ]


def chart(rows: Rows) -> str:
    bold, flush = ' font-weight="bold"', ' text-anchor="end"'
    parts, y = [], 40
    for heading, names in (("Folders, file to file", JOBS), ("Kernels, on one 4K image", KERNELS)):
        y += LINE_HEIGHT + 10
        parts.append(text(LABEL_WIDTH - 8, y, heading, flush + bold))
        parts += [text(position(column, 1), y, device.upper(), bold) for column, device in enumerate(DEVICES)]
        for label, name in names.items():
            y += LINE_HEIGHT
            parts.append(text(LABEL_WIDTH - 8, y, label, flush))
            for column, device in enumerate(DEVICES):
                parts += bar(column, y, rows[f"{device} {name}"])
    width, height = LABEL_WIDTH + 2 * COLUMN_WIDTH, y + 16
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(12, 22, "How many times faster warpix is than each peer", ' font-size="16"' + bold),
        text(12, 40, "The bars are logarithmic. A red one is slower than the peer."),
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def with_block(page: str, name: str, content: str) -> str:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    return f"{page[: page.index(start) + len(start)]}\n{content}\n{page[page.index(end) :]}"


def main() -> None:
    if any(word.startswith("-") for word in sys.argv[1:]):
        sys.exit(__doc__)
    lines = (line for path in (RECORD, *map(Path, sys.argv[1:])) for line in path.read_text().splitlines())
    rows = {row["name"]: row for row in map(json.loads, lines)}
    page = with_block(with_block(PAGE.read_text(), "results", results(rows)), "growth", growth(rows))
    RECORD.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows.values()))
    PAGE.write_text(page)
    CHART.write_text(chart(rows))


if __name__ == "__main__":
    main()
