"""Runs warpix on a problem, and keeps the score."""

import itertools
import json
import math
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np

Picture: TypeAlias = np.ndarray | Path


def project(matrix: np.ndarray, points: Any) -> np.ndarray:
    mapped = np.c_[points, np.ones(len(points))] @ matrix.T
    return mapped[:, :2] / mapped[:, 2:]


def corner_error(found: np.ndarray | None, truth: np.ndarray, shape: Sequence[int]) -> float:
    """The mean distance at the corners of an input of `shape` (height first). Infinite without a model."""
    if found is None:
        return math.inf
    corners = [(x, y) for x in (0, shape[1] - 1) for y in (0, shape[0] - 1)]
    return float(np.linalg.norm(project(found, corners) - project(truth, corners), axis=1).mean())


def matrix_of(record: dict) -> np.ndarray | None:
    return np.reshape(record["matrix"], (3, 3)).astype(float) if "matrix" in record else None


@dataclass
class Bench:
    warpix: str
    data: Path
    # Scratch space of the module that is running.
    folder: Path
    seed: int = 0
    peers: bool = False
    verbose: bool = False
    # The user's, for each call of locate().
    flags: Sequence[str] = ()
    passed: bool = True
    numbers: itertools.count = field(default_factory=itertools.count)

    def records(self, *arguments: object) -> list[dict]:
        """Runs warpix. A negative answer is a result, and any other failure ends the run."""
        command = [self.warpix, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode not in (0, 1):
            sys.exit(result.stderr.strip())
        return [json.loads(line) for line in result.stdout.splitlines()]

    def save(self, picture: Picture) -> Path:
        if isinstance(picture, Path):
            return picture
        path = self.folder / f"{next(self.numbers)}.{'tif' if picture.dtype == np.float32 else 'png'}"
        cv2.imwrite(str(path), picture)
        return path

    def locate(self, moved: Picture, reference: Picture, *flags: object) -> np.ndarray | None:
        """The matrix from `moved` onto `reference`."""
        arguments = (self.save(moved), "-r", self.save(reference), *flags, *self.flags)
        return matrix_of(self.records("homography", *arguments)[0])

    def score(self, name: str, errors: Sequence[float], floors: dict[float, int]) -> None:
        """`floors` says how many errors must be within each limit in pixels. A peer's are 0."""
        if self.verbose:
            print(" ", *(f"{error:.2f}" for error in errors))
        counts = {limit: sum(error <= limit for error in errors) for limit in floors}
        shown = ", ".join(f"{count} within {limit} px" for limit, count in counts.items())
        self.check(
            f"{name}: of {len(errors)}, {shown}", all(counts[limit] >= floors[limit] for limit in floors)
        )

    def check(self, text: str, passed: bool) -> None:
        print(text if passed else f"{text}  BELOW THE FLOOR", flush=True)
        self.passed = self.passed and passed
