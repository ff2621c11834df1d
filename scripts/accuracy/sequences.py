"""A time-lapse that drifts out of its first view, and a shaky pan. Peers: StackReg and Lucas-Kanade."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from .bench import Bench, corner_error, matrix_of

HEIGHT, WIDTH = 240, 320
# The world has this many samples to a frame's pixel, so that sampling it moves nothing.
FINENESS = 3
RADIUS = 15
Matrices = list[np.ndarray]


def make_world(rng: np.random.Generator, kind: str) -> np.ndarray:
    """From 0 to 1, and four frames wide: texture at all scales, or scattered cells on a dark ground."""
    height, width = 3 * HEIGHT, 4 * WIDTH
    world: np.ndarray = np.zeros((height, width), np.float32)
    if kind == "cells":
        for radius in (1.5, 3, 6):
            centres = (rng.random((height, width)) < 4e-4) * rng.uniform(0.3, 1, (height, width))
            world += cv2.GaussianBlur(centres.astype(np.float32), (0, 0), radius) * 3 * radius**2
    else:
        for radius in (1.5, 3, 6, 12):
            world += (
                cv2.GaussianBlur(rng.normal(size=world.shape).astype(np.float32), (0, 0), radius) * radius
            )
        world = 0.5 + 0.15 * world / world.std()
    # The lens's blur also hides the grid, whose ripple would move the picture by hundredths of a pixel.
    fine = cv2.resize(world.clip(0, 1), None, fx=FINENESS, fy=FINENESS, interpolation=cv2.INTER_LINEAR)
    return cv2.GaussianBlur(fine, (0, 0), 0.7 * FINENESS)


def pose_of(x: float, y: float, degrees: float) -> np.ndarray:
    """From a frame to the world."""
    turn = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), degrees, 1)
    return np.vstack([turn + [[0, 0, 60 + x], [0, 0, 100 + y]], [0, 0, 1]])


def film(rng: np.random.Generator, kind: str, poses: Matrices, folder: Path) -> list[np.ndarray]:
    """Writes the frames, which have noise and fade by a third."""
    world = make_world(rng, kind)
    folder.mkdir()
    frames = []
    for index, pose in enumerate(poses):
        onto_world = np.diag([FINENESS, FINENESS, 1]) @ pose
        view = cv2.warpAffine(
            world, onto_world[:2], (WIDTH, HEIGHT), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        noisy = 10 + 230 * (1 - index / len(poses) / 3) * view + rng.normal(0, 3, view.shape)
        frames.append(noisy.round().clip(0, 255).astype(np.uint8))
        cv2.imwrite(str(folder / f"{index}.png"), frames[-1])
    return frames


def drifting_poses(rng: np.random.Generator, turn: float) -> Matrices:
    """30 frames, of which the last ten or so share nothing with the first."""
    steps = rng.normal((16, 5, turn), (2, 2, turn), (30, 3))
    return [pose_of(*place) for place in steps.cumsum(axis=0)]


def shaky_poses(rng: np.random.Generator) -> Matrices:
    """60 frames of a pan by (8, 1) pixels a frame."""
    return [pose_of(*rng.normal((8 * index, index, 0), (2, 2, 0.3))) for index in range(60)]


def matrices_of(bench: Bench, folder: Path, *flags: str) -> list[np.ndarray | None]:
    records = bench.records("homography", "--sequence", folder, *flags, *bench.flags)
    return [matrix_of(record) for record in records]


def drift_errors(found: list[np.ndarray | None], poses: Matrices) -> list[float]:
    truths = [np.linalg.inv(poses[0]) @ pose for pose in poses]
    return [corner_error(matrix, truth, (HEIGHT, WIDTH)) for matrix, truth in zip(found, truths, strict=True)]


def shake_errors(found: list[np.ndarray | None], poses: Matrices) -> list[float]:
    """How far the corners' motion from each steadied frame to the next is from that of the pan."""
    views = [None if m is None else pose @ np.linalg.inv(m) for m, pose in zip(found, poses, strict=True)]
    pan = np.array([[1, 0, 8], [0, 1, 1], [0, 0, 1]], float)
    steps = [None if a is None or b is None else np.linalg.inv(a) @ b for a, b in pairwise(views)]
    return [corner_error(step, pan, (HEIGHT, WIDTH)) for step in steps]


def stack_reg(frames: list[np.ndarray], turns: bool) -> list[np.ndarray | None]:
    from pystackreg import StackReg

    peer = StackReg(StackReg.RIGID_BODY if turns else StackReg.TRANSLATION)
    return [np.linalg.inv(matrix) for matrix in peer.register_stack(np.array(frames), reference="previous")]


def lucas_kanade(frames: list[np.ndarray]) -> list[np.ndarray | None]:
    """The usual recipe: tracked corners, a similarity for each step, and a moving average of their sums."""
    path = [np.zeros(3)]
    for before, after in pairwise(frames):
        corners = cv2.goodFeaturesToTrack(before, 200, 0.01, 10)
        moved, tracked, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
        step = cv2.estimateAffinePartial2D(corners[tracked == 1], moved[tracked == 1])[0]
        path.append(path[-1] + [step[0, 2], step[1, 2], np.arctan2(step[1, 0], step[0, 0])])
    # Mirroring the ends about their last points keeps the pan there.
    padded = np.pad(path, ((RADIUS, RADIUS), (0, 0)), "reflect", reflect_type="odd")
    smooth = np.array([padded[i : i + 2 * RADIUS + 1].mean(axis=0) for i in range(len(path))])
    return [
        np.array([[np.cos(a), -np.sin(a), x], [np.sin(a), np.cos(a), y], [0, 0, 1]])
        for x, y, a in smooth - path
    ]


def evaluate(bench: Bench) -> None:
    rng = np.random.default_rng([bench.seed, 7])

    def score(
        name: str, errors: list[float], floors: dict[float, int], peer: str, run: Callable[[], list[float]]
    ) -> None:
        bench.score(name, errors, floors)
        if bench.peers:
            bench.score(f"{name}: {peer}", run(), dict.fromkeys(floors, 0))

    def drift(kind: str, turn: float, floors: dict[float, int]) -> None:
        poses = drifting_poses(rng, turn)
        folder = bench.folder / f"drift-{kind}-{turn}"
        frames = film(rng, kind, poses, folder)
        name = f"time-lapse of {kind}" + (", turning" if turn else "")
        errors = drift_errors(matrices_of(bench, folder), poses)
        score(name, errors, floors, "StackReg", lambda: drift_errors(stack_reg(frames, turn != 0), poses))

    drift("texture", 0, {0.1: 30})
    drift("cells", 0, {0.1: 30})
    drift("texture", 0.2, {0.1: 30})

    poses = shaky_poses(rng)
    frames = film(rng, "texture", poses, bench.folder / "pan")
    errors = shake_errors(matrices_of(bench, bench.folder / "pan", "--smooth", str(RADIUS)), poses)
    score(
        "shaky pan",
        errors,
        {0.25: 59},
        "Lucas-Kanade",
        lambda: shake_errors(lucas_kanade(frames), poses),
    )
