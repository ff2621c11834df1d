"""Photographs and tables of matches whose answers were published with them."""

import itertools
import math
import os
from pathlib import Path

import cv2
import numpy as np

from accuracy.bench import Bench, corner_error, matrix_of, project
from accuracy.scenery import read_grey


def read_pairs(path: Path) -> np.ndarray:
    return np.loadtxt(path, delimiter=",", skiprows=1)


def table_error(bench: Bench, table: Path, truth: np.ndarray) -> float:
    found = matrix_of(bench.records("homography", table, *bench.flags)[0])
    if found is None:
        return math.inf
    return float(np.linalg.norm(project(found, truth[:, :2]) - truth[:, 2:], axis=1).mean())


def asift(moved: Path, reference: Path) -> np.ndarray | None:
    detector = cv2.AffineFeature.create(cv2.SIFT.create())
    (sources, ours), (targets, theirs) = (
        detector.detectAndCompute(read_grey(path), None) for path in (moved, reference)
    )
    nearest = cv2.FlannBasedMatcher({"algorithm": 1, "trees": 5}).knnMatch(ours, theirs, 2)
    matches = [best for best, second in nearest if best.distance < 0.75 * second.distance]
    pairs = np.array([(sources[match.queryIdx].pt, targets[match.trainIdx].pt) for match in matches])
    return cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.USAC_MAGSAC, 3)[0]


def steep_views(bench: Bench) -> None:
    """Both ways are scored in the steep view, where the published matrix holds."""
    graf = bench.data / "oxford/graf"
    for name, locate in {"warpix": bench.locate, **({"ASIFT": asift} if bench.peers else {})}.items():
        errors = []
        start = sum(os.times()[:4])
        for number in (5, 6):
            truth = np.loadtxt(graf / f"H1to{number}.txt")
            errors.append(
                corner_error(locate(graf / "img1.png", graf / f"img{number}.png"), truth, (640, 800))
            )
            back = locate(graf / f"img{number}.png", graf / "img1.png")
            errors.append(corner_error(None if back is None else np.linalg.inv(back), truth, (640, 800)))
        seconds = (sum(os.times()[:4]) - start) / len(errors)
        bench.score(
            f"graf 1 and 5 or 6, {name}, {seconds:.1f} s of CPU each",
            errors,
            {2: 0, 5: 4 if name == "warpix" else 0},
        )


def scenes(bench: Bench) -> None:
    """Only focus_ends has an answer. Elsewhere, a matrix must agree with the way through a third picture."""
    folder = bench.data / "scenes"
    found = bench.locate(folder / "focus_ends/9.jpg", folder / "focus_ends/5.jpg")
    if found is None:
        bench.check("focus_ends: no model", True)
    else:
        corners = project(found, [(0, 0), (1023, 0), (1023, 767), (0, 767)])
        error = np.linalg.norm(corners - [(35, 36), (984, 39), (987, 749), (33, 752)], axis=1).max()
        bench.check(f"focus_ends: the worst corner is {error:.1f} px off", error <= 6)

    for name in ("focus", "brackets"):
        paths = sorted((folder / name).glob("*.jpg"))
        shape = read_grey(paths[0]).shape
        steps = [bench.locate(moved, reference) for reference, moved in itertools.pairwise(paths)]
        errors = [
            math.inf if a is None or b is None else corner_error(bench.locate(last, first), a @ b, shape)
            for first, last, a, b in zip(paths, paths[2:], steps, steps[1:], strict=False)
        ]
        bench.score(f"{name}, two steps at once", errors, {1: len(errors)})

    weir = [folder / f"weir/{name}.jpg" for name in ("1", "2", "3", "unrelated")]
    models = [bench.locate(moved, weir[1]) is not None for moved in (weir[0], *weir[2:])]
    bench.check(f"weir: a model for 1, 3 and the unrelated one: {models}", models == [True, True, False])


def evaluate(bench: Bench) -> None:
    errors = []
    for truth in sorted(bench.data.glob("oxford/*/H1to*.txt")):
        first = truth.with_name("img1.png")
        found = bench.locate(first, truth.with_name(f"img{truth.stem.removeprefix('H1to')}.png"))
        errors.append(corner_error(found, np.loadtxt(truth), read_grey(first).shape))
    bench.score("oxford", errors, {1: 10, 3: 18, 5: 19, 10: 19})
    steep_views(bench)
    scenes(bench)

    errors = []
    for check in sorted(bench.data.glob("correspondences/homogr/*.check.csv")):
        errors.append(
            table_error(bench, check.with_name(check.name.replace(".check", "")), read_pairs(check))
        )
    bench.score("homogr", errors, {5: 8})

    errors = []
    for table in sorted(bench.data.glob("correspondences/evd/*.csv")):
        right = np.loadtxt(table.with_suffix(".labels.txt")) == 1
        errors.append(table_error(bench, table, read_pairs(table)[right]))
    bench.score("evd", errors, {5: 7})
