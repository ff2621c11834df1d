"""Star fields, some behind hot pixels, for `--features stars`."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, special

from accuracy.bench import Bench, matrix_of, project
from accuracy.scenery import motion

SHAPE = (300, 400)
PAIRS = 12


@dataclass
class Camera:
    """Levels are photons, and 65535 is white."""

    hot: np.ndarray
    kind: type
    colour: bool
    seeing: float
    exposure: float = 1

    def shoot(self, rng: np.random.Generator, places: np.ndarray, fluxes: np.ndarray) -> np.ndarray:
        def profiles(centres: np.ndarray, length: int) -> np.ndarray:
            return np.diff(special.ndtr((np.arange(length + 1) - 0.5 - centres[:, None]) / self.seeing))

        y, x = np.ogrid[0 : 1 : SHAPE[0] * 1j, 0 : 1 : SHAPE[1] * 1j]
        glow = 1000 + rng.uniform(0, 3000) * x + rng.uniform(0, 3000) * y * y
        light = glow + (profiles(places[:, 1], SHAPE[0]).T * fluxes) @ profiles(places[:, 0], SHAPE[1])
        light = self.exposure * light + self.hot
        if self.colour:
            light = light[..., None] * [0.7, 1, 0.9]
        levels = (rng.poisson(light) + rng.normal(0, 100, light.shape)).clip(0, 65535) / 65535
        if self.kind is np.float32:
            return levels.astype(np.float32)
        return (levels * np.iinfo(self.kind).max).round().astype(self.kind)


def sky(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Places and fluxes, with 25 to 400 stars in a frame. Most are faint, and a few saturate."""
    count = int(25 * 16 ** rng.random() * 1000**2 / math.prod(SHAPE))
    return rng.uniform(-350, 650, (count, 2)), 8000 * (1 + rng.pareto(0.9, count)).clip(0, 300)


def camera(rng: np.random.Generator, kind: str, number: int) -> Camera:
    hot = np.zeros(SHAPE)
    if "hot" in kind:
        count = rng.integers(200, 800)
        hot[rng.integers(0, SHAPE[0], count), rng.integers(0, SHAPE[1], count)] = 500 * 100 ** rng.random(
            count
        )
    if "spots" in kind:
        # As demosaicing spreads them.
        hot = ndimage.convolve(hot, np.outer([0.5, 1, 0.5], [0.5, 1, 0.5]))
    depth = (np.uint8, np.uint16, np.float32)[number % 3]
    return Camera(hot, depth, depth is not np.float32 and number % 2 == 0, rng.uniform(0.8, 2.2))


def problem(rng: np.random.Generator, kind: str, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A moved frame, its reference, and the true matrix. Small motions are as common as large ones."""
    turn = 0 if kind == "shifted" else rng.uniform(-1, 1) * rng.choice([0, 0.5, 5, 180])
    truth = motion(SHAPE, rng.uniform(-1, 1, 2) * rng.choice([2, 10, 60]), turn)
    if "still" in kind:
        truth = np.eye(3)
    places, fluxes = sky(rng)
    first = camera(rng, kind, number)
    second = replace(
        first, exposure=2 ** rng.uniform(-1.5, 1.5), seeing=first.seeing * rng.uniform(0.85, 1.2)
    )
    moved = second.shoot(rng, project(np.linalg.inv(truth), places), fluxes)
    return moved, first.shoot(rng, places, fluxes), truth


def worst_error(found: np.ndarray | None, truth: np.ndarray) -> float:
    if found is None:
        return math.inf
    corners = [(x, y) for x in (0, SHAPE[1] - 1) for y in (0, SHAPE[0] - 1)]
    return float(np.linalg.norm(project(found, corners) - project(truth, corners), axis=1).max())


def by_astroalign(moved: np.ndarray, reference: np.ndarray) -> np.ndarray | None:
    import astroalign

    try:
        return astroalign.find_transform(moved.astype(np.float32), reference.astype(np.float32))[0].params
    except (astroalign.MaxIterError, TypeError, ValueError):
        return None


def evaluate(bench: Bench) -> None:
    for place, kind in enumerate(("shifted", "turned", "hot pixels", "hot spots", "still, hot pixels")):
        rng = np.random.default_rng([bench.seed, place])
        problems = [problem(rng, kind, number) for number in range(PAIRS)]
        errors = [worst_error(bench.locate(a, b, "--features", "stars"), truth) for a, b, truth in problems]
        bench.score(f"stars, {kind}", errors, {0.1: 0, 0.3: PAIRS})
        if bench.peers:
            errors = [worst_error(by_astroalign(a, b), truth) for a, b, truth in problems]
            bench.score(f"stars, {kind}, astroalign", errors, {0.1: 0, 0.3: 0})

    found = []
    rng = np.random.default_rng([bench.seed, 9])
    for number, kind in enumerate(("clean", "hot pixels", "hot spots")):
        sensor = camera(rng, kind, number)
        paths = [bench.save(sensor.shoot(rng, *sky(rng))) for _ in range(12)]
        for first, reference in enumerate(paths[:-1]):
            records = bench.records("homography", "--features", "stars", "-r", reference, *paths[first + 1 :])
            found += [matrix_of(record) is not None for record in records]
    bench.check(
        f"stars, other skies on one sensor: {sum(found)} of {len(found)} have a model", not any(found)
    )
