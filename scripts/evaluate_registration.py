#!/usr/bin/env python3
"""Measures `warpix homography` against the ground truth of public data sets (see docs/registration.md).

Flags that this script does not know go to warpix. It exits with 1 if a count is below the project's floor.
"""

import argparse
import json
import math
import statistics
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

Point = tuple[float, float]
Pair = tuple[Point, Point]
# A name, the arguments that make warpix fit it, and the true pairs that the fit is scored at.
Problem = tuple[str, list[str], list[Pair]]

# For each set: the errors in pixels, and how many problems must come within each.
FLOORS = {"oxford": {1: 8, 3: 16, 5: 17, 10: 17}, "homogr": {5: 8}, "evd": {5: 6}}


def project(matrix: list[float], point: Point) -> Point:
    x, y, depth = (matrix[row] * point[0] + matrix[row + 1] * point[1] + matrix[row + 2] for row in (0, 3, 6))
    return x / depth, y / depth


def read_pairs(path: Path) -> list[Pair]:
    rows = [[float(cell) for cell in line.split(",")] for line in path.read_text().split()[1:]]
    return [((x1, y1), (x2, y2)) for x1, y1, x2, y2 in rows]


def oxford(data: Path) -> Iterator[Problem]:
    """Each sequence's first image onto each later one, scored at the first one's corners."""
    for truth in sorted(data.glob("oxford/*/H1to*.txt")):
        first = truth.with_name("img1.png")
        number = truth.stem.removeprefix("H1to")
        width, height = struct.unpack_from(">II", first.read_bytes(), 16)
        matrix = [float(word) for word in truth.read_text().split()]
        corners = [(x, y) for x in (0.0, width - 1.0) for y in (0.0, height - 1.0)]
        arguments = [str(first), "-r", str(truth.with_name(f"img{number}.png"))]
        yield (
            f"{truth.parent.name} 1-{number}",
            arguments,
            [(point, project(matrix, point)) for point in corners],
        )


def homogr(data: Path) -> Iterator[Problem]:
    """Scored at annotated points that are not among the matches."""
    for check in sorted(data.glob("correspondences/homogr/*.check.csv")):
        name = check.name.removesuffix(".check.csv")
        yield name, [str(check.with_name(f"{name}.csv"))], read_pairs(check)


def evd(data: Path) -> Iterator[Problem]:
    """Scored at the matches that are labelled as right."""
    for table in sorted(data.glob("correspondences/evd/*.csv")):
        labels = table.with_suffix(".labels.txt").read_text().split()
        right = [pair for pair, label in zip(read_pairs(table), labels, strict=True) if label == "1"]
        yield table.stem, [str(table)], right


def mean_error(command: list[str], truth: list[Pair]) -> float:
    """Infinite if warpix finds no model."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):
        sys.exit(result.stderr.strip())
    matrix = json.loads(result.stdout).get("matrix")
    if matrix is None:
        return math.inf
    return statistics.mean(math.dist(project(matrix, source), target) for source, target in truth)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder that holds oxford/ and correspondences/")
    parser.add_argument("--warpix", default=str(Path(__file__).resolve().parents[1] / "build/warpix"))
    options, flags = parser.parse_known_args()
    passed = True
    for problems in (oxford, homogr, evd):
        errors = []
        for name, arguments, truth in problems(options.data):
            errors.append(mean_error([options.warpix, "homography", *arguments, *flags], truth))
            shown = f"{errors[-1]:.2f} px" if math.isfinite(errors[-1]) else "no-model"
            print(f"  {problems.__name__} {name:<14}{shown:>10}", flush=True)
        for limit, floor in FLOORS[problems.__name__].items():
            count = sum(error <= limit for error in errors)
            print(f"{problems.__name__}: {count} of {len(errors)} within {limit} px (floor: {floor})")
            passed = passed and count >= floor
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
