#!/usr/bin/env python3
"""Learns ORB's sampling pattern and prints lib/vision/features/orb_pattern.hpp. Needs NumPy.

Feature files hold descriptors that were made with the committed pattern, so a new pattern needs a new
version of those files.

The training data is synthetic: corners in pictures of overlapping shapes (the "dead leaves" model of natural
images), each seen twice, with a different shift, stretch and noise. A comparison is good if it tells
corners apart and agrees between the two views. The best are taken in turn, each being marked down for what
it shares with those taken before.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float32]

BITS = 256
RADIUS = 15
BLUR_SIGMA = 1.5
SIDE = 512
PICTURES = 24
CORNERS_PER_PICTURE = 500
CANDIDATES = 12000
OVERLAP_PENALTY = 1.0


def blurred(picture: Array, sigma: float) -> Array:
    taps = np.exp(-0.5 * (np.arange(-4, 5) / sigma) ** 2)
    for axis in (0, 1):
        shifted = [np.roll(picture, 4 - i, axis) for i in range(9)]
        picture = np.average(shifted, axis=0, weights=taps).astype(np.float32)
    return picture


def dead_leaves(random: np.random.Generator) -> Array:
    """Shaded ellipses and rectangles, with as much area in each octave of size."""
    picture = np.full((SIDE, SIDE), 128, np.float32)
    for size in 1 / np.sqrt(random.uniform(1 / 80**2, 1 / 2.5**2, 9000)):
        x, y = random.uniform(0, SIDE, 2)
        rows, columns = (slice(max(int(c - 3 * size), 0), min(int(c + 3 * size), SIDE)) for c in (y, x))
        offsets = np.arange(SIDE)[columns] - x + 1j * (np.arange(SIDE)[rows, None] - y)
        turned = offsets * np.exp(2j * np.pi * random.random()) / size
        stretch = random.uniform(1, 2)
        u, v = turned.real / stretch, turned.imag * stretch
        inside = np.hypot(u, v) < 1 if random.random() < 0.5 else np.maximum(abs(u), abs(v)) < 0.9
        picture[rows, columns][inside] = (random.uniform(20, 235) + random.normal(0, 10) * u)[inside]
    return blurred(picture, 0.7)


def corners(picture: Array) -> NDArray[np.complex128]:
    """The strongest peaks of Harris's response, as x + iy."""
    dy, dx = np.gradient(picture)
    xx, xy, yy = (blurred(np.asarray(product), 1.4) for product in (dx * dx, dx * dy, dy * dy))
    response = xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
    around = [np.roll(response, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    margin = 2 * RADIUS
    y, x = np.nonzero((response == np.max(around, axis=0))[margin:-margin, margin:-margin])
    strongest = np.argsort(-response[y + margin, x + margin])[:CORNERS_PER_PICTURE]
    return np.asarray((x + margin + 1j * (y + margin))[strongest])


def view(
    picture: Array,
    centres: NDArray[np.complex128],
    points: NDArray[np.complex128],
    random: np.random.Generator,
) -> Array:
    """The pixels at `points` around each centre, turned towards their centroid."""

    def jitter(spread: float) -> NDArray[np.complex128]:
        return random.normal(0, spread, (len(centres), 1)) + 1j * random.normal(0, spread, (len(centres), 1))

    shift, scale, skew = centres[:, None] + jitter(0.5), 1 + jitter(0.06), jitter(0.05)
    noisy = blurred((picture + random.normal(0, 12, picture.shape)).astype(np.float32), BLUR_SIGMA)

    def sample(offsets: NDArray[np.complex128]) -> Array:
        places = np.round(shift + scale * offsets + skew * np.conj(offsets))
        return np.asarray(noisy[places.imag.astype(int), places.real.astype(int)])

    weights = np.clip((RADIUS + 1) ** 2 - abs(points) ** 2, 0, 127)
    angle = np.angle(sample(points) @ (points * weights)) + random.normal(0, 0.05, len(centres))
    return sample(points * np.exp(1j * angle)[:, None])


def choose(first: Array, second: Array) -> list[int]:
    """Rows of two views' outcomes, which are -1 or 1."""
    first, second = (outcomes - outcomes.mean(axis=1, keepdims=True) for outcomes in (first, second))
    # How much more often a comparison agrees on one corner than on two different ones.
    merit = (first * second).mean(axis=1)
    overlap = np.zeros_like(merit)
    chosen: list[int] = []
    while len(chosen) < BITS:
        worth = merit / (1 + OVERLAP_PENALTY * overlap)
        worth[chosen] = -1
        chosen.append(int(np.argmax(worth)))
        overlap += (first @ first[chosen[-1]] / first.shape[1]) ** 2
    return chosen


def main() -> None:
    random = np.random.default_rng(1)
    axis = range(-RADIUS, RADIUS + 1)
    points = np.array([complex(x, y) for y in axis for x in axis if x * x + y * y <= RADIUS * RADIUS])
    views: tuple[list[Array], list[Array]] = ([], [])
    for _ in range(PICTURES):
        picture = dead_leaves(random)
        centres = corners(picture)
        for patches in views:
            patches.append(view(picture, centres, points, random))
    pairs = random.integers(len(points), size=(CANDIDATES, 2))
    first, second = (
        np.where(pixels[pairs[:, 0]] < pixels[pairs[:, 1]], np.float32(1), np.float32(-1))
        for pixels in (np.concatenate(patches).T.copy() for patches in views)
    )
    pattern = points[pairs[choose(first, second)].ravel()]

    print("// Written by scripts/orb_pattern.py. Saved descriptors depend on these numbers.")
    print('#pragma once\n\n#include "kernels/features/orb.hpp"\n\nnamespace warpix {\n')
    print("// clang-format off\nconstexpr OrbPattern kOrbPattern = {")
    for name, values in (("x", pattern.real), ("y", pattern.imag)):
        print(f"  .{name} = {{")
        for row in values.astype(int).reshape(-1, 16):
            print("   " + "".join(f"{value:4}," for value in row))
        print("  },")
    print("};\n// clang-format on\n\n}  // namespace warpix")


if __name__ == "__main__":
    main()
