"""Seeded scenes from 0 to 1, and a camera that looks at them."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

Shape = tuple[int, int]


def read_grey(path: Path) -> np.ndarray:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise OSError(f"cannot read {path}")
    return grey


def full_range(scene: np.ndarray) -> np.ndarray:
    return (scene - scene.min()) / np.ptp(scene)


def blobs(rng: np.random.Generator, shape: Shape, sigma: float) -> np.ndarray:
    return full_range(ndimage.gaussian_filter(rng.normal(size=shape), sigma, mode="wrap"))


def clouds(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    """Detail of every size."""
    return full_range(np.sum([blobs(rng, shape, 2**octave) * 1.3**octave for octave in range(5)], axis=0))


def spots(rng: np.random.Generator, shape: Shape, count: int, sigma: float) -> np.ndarray:
    scene = np.zeros(shape)
    scene[rng.integers(0, shape[0], count), rng.integers(0, shape[1], count)] = rng.uniform(0.3, 1, count)
    return full_range(ndimage.gaussian_filter(scene, sigma))


def photograph(rng: np.random.Generator, shape: Shape, path: Path) -> np.ndarray:
    """A part of it."""
    grey = read_grey(path)
    zoom = rng.uniform(1.1, 1.5) * max(np.divide(shape, grey.shape))
    grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    top, left = rng.integers(0, np.subtract(grey.shape, shape))
    return grey[top : top + shape[0], left : left + shape[1]] / 255


def motion(shape: Shape, shift: np.ndarray, degrees: float = 0, zoom: float = 1) -> np.ndarray:
    matrix = np.vstack([cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), degrees, zoom), (0, 0, 1)])
    matrix[:2, 2] += shift
    return matrix


def view(scene: np.ndarray, shape: Shape, matrix: np.ndarray) -> np.ndarray:
    """What an affine `matrix` maps onto the middle of the scene."""
    margin = np.subtract(scene.shape, shape) // 2
    return ndimage.affine_transform(
        scene, matrix[1::-1, 1::-1], matrix[1::-1, 2] + margin, shape, mode="mirror"
    )


def exposed(rng: np.random.Generator, levels: np.ndarray, noise: float, kind: type = np.uint8) -> np.ndarray:
    return (levels + rng.normal(0, noise, levels.shape)).round().clip(0, np.iinfo(kind).max).astype(kind)


def vignetting(shape: Shape, loss: float) -> np.ndarray:
    """The cosine-fourth law, with `loss` in the corners."""
    y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    return 1 / (1 + ((1 - loss) ** -0.5 - 1) * (x * x + y * y) / 2) ** 2


def stamped(picture: np.ndarray, kind: str, place: tuple[int, int]) -> np.ndarray:
    """With a "date" or a "logo", whose bottom left is at `place`."""
    result = picture.copy()
    x, y = place
    if kind == "date":
        cv2.putText(result, "2024-05-17 14:32", place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1, cv2.LINE_AA)
    else:
        result[y - 48 : y, x : x + 64] = 255 * (blobs(np.random.default_rng(0), (48, 64), 2) > 0.5)
    return result
