"""Tables whose right matches fill a narrow strip, as under a steep view."""

import math

import cv2
import numpy as np

from accuracy.bench import Bench, matrix_of, project
from accuracy.scenery import motion

SIDE = 1000


def problem(rng: np.random.Generator, squeezed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Matches, of which a fifth or more are right, and the right ones without noise.

    The strip is 8 to 30 times as long as wide: in the reference alone if `squeezed`, or else on both sides.
    """
    narrow = 1 / rng.uniform(8, 30)
    right = int(rng.integers(20, 100))
    points = rng.uniform(0, SIDE, (right, 2)) * (1, 1 if squeezed else narrow)
    truth = np.array([(1, 0.1, 0), (0, narrow if squeezed else 0.8, 0), (*rng.uniform(0, 3e-4, 2), 1)])
    centred = motion((SIDE, SIDE), np.array([0, 450])) @ truth
    truth = motion((SIDE, SIDE), np.zeros(2), rng.uniform(0, 360)) @ centred
    exact = np.c_[points, project(truth, points)]
    wrong = rng.uniform(0, SIDE, (int(rng.integers(0, 4 * right)), 4))
    return rng.permutation(np.r_[exact + rng.normal(0, 0.5, exact.shape), wrong]), exact


def error(found: np.ndarray | None, exact: np.ndarray) -> float:
    if found is None:
        return math.inf
    return float(np.linalg.norm(project(found, exact[:, :2]) - exact[:, 2:], axis=1).mean())


def evaluate(bench: Bench) -> None:
    for name, squeezed in (("a strip in the reference", True), ("a strip in both", False)):
        rng = np.random.default_rng([bench.seed, squeezed])
        ours, theirs = [], []
        for _ in range(50):
            pairs, exact = problem(rng, squeezed)
            np.save(bench.folder / "pairs.npy", pairs)
            record = bench.records("homography", bench.folder / "pairs.npy", *bench.flags)[0]
            ours.append(error(matrix_of(record), exact))
            if bench.peers:
                found = cv2.findHomography(pairs[:, :2], pairs[:, 2:], cv2.USAC_MAGSAC, 3, maxIters=100000)[0]
                theirs.append(error(found, exact))
        bench.score(name, ours, {2: 50})
        if bench.peers:
            bench.score(f"{name}, MAGSAC", theirs, {2: 0})
