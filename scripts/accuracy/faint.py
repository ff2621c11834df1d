"""Frames with too little contrast or detail for features, some behind a pattern on the sensor."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.registration import phase_cross_correlation

from accuracy.bench import Bench, corner_error
from accuracy.scenery import blobs, clouds, exposed, motion, photograph, spots, stamped, view, vignetting

SHAPE = (240, 320)
WORLD = (320, 400)
Frames = tuple[np.ndarray, np.ndarray, np.ndarray]


def frames(rng: np.random.Generator, scene: np.ndarray, camera: Callable, turn: float = 0) -> Frames:
    """A moved frame, its reference, and the true matrix. Small shifts are as common as large ones."""
    shift = rng.uniform(-1, 1, 2) * rng.choice([3, 10, 25])
    truth = motion(SHAPE, shift, rng.uniform(-turn, turn), 1 + rng.uniform(-turn, turn) / 200)
    return camera(view(scene, SHAPE, truth)), camera(view(scene, SHAPE, np.eye(3))), truth


def problem(bench: Bench, rng: np.random.Generator, kind: str, number: int) -> Frames:
    photos = sorted(bench.data.glob("photos/kodim*.png"))
    scene = photograph(rng, WORLD, photos[number % len(photos)]) if number % 3 else clouds(rng, WORLD)
    if kind in ("smooth", "vignetting"):
        scene = blobs(rng, WORLD, rng.uniform(6, 16))
    contrast, noise = rng.uniform(10, 30), rng.uniform(0.5, 2)
    hot = 30000 * spots(rng, SHAPE, 300, 0)
    dust = 1 - 0.3 * spots(rng, SHAPE, 40, rng.uniform(1.5, 4))
    cameras = {
        "hazy": lambda seen: exposed(rng, 180 + contrast * seen, noise),
        "dark": lambda seen: exposed(rng, rng.poisson(2 + contrast * seen), noise),
        "smooth": lambda seen: exposed(rng, 60 + 4 * contrast * seen, noise),
        "turned": lambda seen: exposed(rng, 180 + contrast * seen, noise / 2),
        "hot pixels": lambda seen: exposed(rng, 500 + 10 * contrast * seen + hot, 5 * noise, np.uint16),
        "dust": lambda seen: exposed(rng, (180 + contrast * seen) * dust, noise / 2),
        "vignetting": lambda seen: exposed(
            rng, (150 + 2 * contrast * seen) * vignetting(SHAPE, 0.5), noise / 2
        ),
        "logo": lambda seen: stamped(
            exposed(rng, 120 + contrast * seen, noise), ("logo", "date")[number % 2], (150, 220)
        ),
    }
    return frames(rng, scene, cameras[kind], 20 if kind == "turned" else 0)


def ecc(moved: np.ndarray, reference: np.ndarray) -> np.ndarray | None:
    """OpenCV's ECC for a shift: the best from no shift, and from phase and plain correlation."""
    a, b = (cv2.GaussianBlur(frame.astype(np.float32), (0, 0), 1.5) for frame in (moved, reference))
    fits = []
    starts = (
        phase_cross_correlation(b - b.mean(), a - a.mean(), normalization=kind)[0] for kind in ("phase", None)
    )
    for down, across in [(0, 0), *starts]:
        start = np.array([[1, 0, across], [0, 1, down]], np.float32)
        try:
            fits.append(cv2.findTransformECC(a, b, start, cv2.MOTION_TRANSLATION, (3, 200, 1e-7)))
        except cv2.error:
            continue
    return np.vstack([max(fits, key=lambda fit: fit[0])[1], (0, 0, 1)]) if fits else None


# How many of each kind's 14 pairs must be within 0.1 px, and within 0.5.
FLOORS = {
    "hazy": (14, 14),
    "dark": (14, 14),
    "smooth": (14, 14),
    "turned": (14, 14),
    "hot pixels": (14, 14),
    "dust": (13, 14),
    "vignetting": (14, 14),
    "logo": (14, 14),
}


def evaluate(bench: Bench) -> None:
    for place, (kind, (close, found)) in enumerate(FLOORS.items()):
        rng = np.random.default_rng([bench.seed, place])
        problems = [problem(bench, rng, kind, number) for number in range(14)]
        errors = [corner_error(bench.locate(moved, fixed), truth, SHAPE) for moved, fixed, truth in problems]
        bench.score(kind, errors, {0.1: close, 0.5: found})
        if bench.peers and kind != "turned":
            theirs = [corner_error(ecc(moved, fixed), truth, SHAPE) for moved, fixed, truth in problems]
            behind = sum(peer <= 0.1 < own for own, peer in zip(errors, theirs, strict=True))
            bench.score(f"{kind}, ECC ({behind} within 0.1 px where warpix is not)", theirs, {0.1: 0, 0.5: 0})
