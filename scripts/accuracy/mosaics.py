"""Grids of tiles and turning cameras, for `stitch`."""

import math
import resource
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from accuracy.bench import Bench, matrix_of, project
from accuracy.scenery import exposed, full_range, vignetting


def read(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


def texture(rng: np.random.Generator, side: int) -> np.ndarray:
    """Detail of every size."""
    noise = [rng.standard_normal((side // 2**octave + 2,) * 2, np.float32) for octave in range(6)]
    layers = [
        cv2.resize(layer, None, fx=2**k, fy=2**k, interpolation=cv2.INTER_CUBIC)
        for k, layer in enumerate(noise)
    ]
    return full_range(
        cv2.GaussianBlur(
            sum((layer[:side, :side] for layer in layers[1:]), layers[0][:side, :side]), (0, 0), 1.2
        )
    )


def cells(rng: np.random.Generator, side: int) -> np.ndarray:
    """Round spots that all look alike."""
    scene = np.zeros((side, side), np.float32)
    count = side * side // 500
    scene[rng.integers(0, side, count), rng.integers(0, side, count)] = rng.uniform(30, 60, count)
    return cv2.GaussianBlur(scene, (0, 0), 3) * 0.7


@dataclass
class Grid:
    """16-bit tiles with 10% overlap, from a stage that is off by up to 3 pixels. Their names are shuffled."""

    name: str
    count: int = 10
    side: int = 256
    spots: bool = False
    noise: float = 300
    # The share of the overlaps in which the scene has a fiftieth of its contrast.
    blank: float = 0
    # In the corners. With it, each tile also has a gain of its own, and the sensor has dust.
    loss: float = 0

    def make(self, rng: np.random.Generator, folder: Path) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each tile's place by its name, and the scene."""
        side, step = self.side, round(0.9 * self.side)
        scene = (cells if self.spots else texture)(rng, step * self.count + side)
        contrast = np.ones_like(scene)
        for row, column in np.ndindex(self.count, self.count):
            # Each tile keeps an overlap with the one before it in its row or column.
            if row and column and rng.random() < 2 * self.blank:
                height, width = rng.permutation([side + 20, side - step + 20])
                contrast[row * step : row * step + height, column * step : column * step + width] = 0.02
        scene = 4000 + 30000 * (scene.mean() + (scene - scene.mean()) * cv2.GaussianBlur(contrast, (0, 0), 2))
        sensor = vignetting((side, side), self.loss) * np.ones((side, side))
        for x, y in rng.integers(0, side, (12 if self.loss else 0, 2)):
            sensor[y : y + 3, x : x + 3] *= 0.6
        folder.mkdir()
        places = {}
        for number, (row, column) in zip(
            rng.permutation(self.count**2), np.ndindex(self.count, self.count), strict=True
        ):
            place = np.multiply((column, row), step) + 10 + rng.uniform(-3, 3, 2)
            place = np.round(place * 32) / 32  # As warpAffine does.
            flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
            tile = cv2.warpAffine(scene, np.c_[np.eye(2), place], (side, side), flags=flags)
            gain = rng.uniform(0.85, 1.15) if self.loss else 1
            cv2.imwrite(
                str(folder / f"{number}.tif"),
                exposed(rng, tile * sensor * gain, self.noise, np.uint16),
                [cv2.IMWRITE_TIFF_COMPRESSION, 1],
            )
            places[f"{number}.tif"] = place
        return places, scene


def placement_errors(
    records: list[dict], places: dict[str, np.ndarray], side: int
) -> tuple[list[float], np.ndarray]:
    """At each tile's worst corner, and where the anchor puts the mosaic in the scene."""
    corners = np.array([(x, y) for x in (0, side - 1) for y in (0, side - 1)])
    found = {record["file"]: matrix for record in records if (matrix := matrix_of(record)) is not None}
    anchor = next((record["anchor"] for record in records if "anchor" in record), None)
    origin = places[anchor] - found[anchor][:2, 2] if anchor else np.zeros(2)
    return [
        np.linalg.norm(project(found[name], corners) + origin - corners - place, axis=1).max()
        if name in found
        else math.inf
        for name, place in places.items()
    ], origin


def unevenness(path: Path, scene: np.ndarray, origin: np.ndarray) -> float:
    """The range of the mosaic's brightness over the scene's, in blocks of 32 pixels, as a share of its mean."""
    mosaic = read(path).astype(np.float32)
    truth = cv2.warpAffine(
        scene, np.c_[np.eye(2), origin], mosaic.shape[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    )
    ratio = (cv2.blur(mosaic, (32, 32)) / cv2.blur(truth, (32, 32)))[32:-32, 32:-32]
    return float(np.ptp(ratio) / ratio.mean())


def evaluate_grids(bench: Bench) -> None:
    grids = (
        Grid("a fifth of the overlaps nearly blank", blank=0.2),
        Grid("vignetting, gains and dust", 5, loss=0.3),
        Grid("spots", 5, 512, spots=True),
        Grid("very noisy", 4, 512, noise=2000),
    )
    for number, grid in enumerate(grids):
        folder, mosaic = bench.folder / f"grid{number}", bench.folder / "mosaic.tif"
        places, scene = grid.make(np.random.default_rng([bench.seed, number]), folder)
        records = bench.records("stitch", folder, "--fill", 0, "--json", "-o", mosaic)
        errors, origin = placement_errors(records, places, grid.side)
        bench.score(f"mosaic, {grid.name}, worst {max(errors):.3f} px", errors, {0.2: len(places)})
        if grid.loss:
            spread = unevenness(mosaic, scene, origin)
            bench.check(f"mosaic, {grid.name}: brightness varies by {spread:.1%}", spread < 0.05)


def turned_views(rng: np.random.Generator, folder: Path, degrees: list[int]) -> list[np.ndarray]:
    """Of a camera that turns inside a cylinder. Gives the matrices from the views to directions."""
    wall = (255 * np.hstack([texture(rng, 640) for _ in range(5)])).astype(np.uint8)
    y, x = np.mgrid[:360, :480]
    folder.mkdir()
    matrices = []
    for number, turn in enumerate(degrees):
        rotation = cv2.Rodrigues(np.radians([0, turn, 0]))[0] @ cv2.Rodrigues(rng.normal(0, 0.02, 3))[0]
        matrices.append(rotation @ np.linalg.inv([[500, 0, 240], [0, 500, 180], [0, 0, 1]]))
        right, down, ahead = np.einsum("ij,jyx->iyx", matrices[-1], [x, y, np.ones_like(x)])
        across, along = 1600 + 500 * np.arctan2(right, ahead), 320 + 500 * down / np.hypot(right, ahead)
        view = cv2.remap(wall, across.astype(np.float32), along.astype(np.float32), cv2.INTER_CUBIC)
        cv2.imwrite(str(folder / f"{number}.png"), exposed(rng, view * rng.uniform(0.8, 1), 2))
    return matrices


def evaluate_turns(bench: Bench) -> None:
    folder = bench.folder / "turns"
    truths = turned_views(np.random.default_rng([bench.seed, 9]), folder, [-40, -20, 0, 20, 40])
    records = bench.records(
        "stitch", folder, "-r", folder / "2.png", "--json", "-o", bench.folder / "turns.png"
    )
    corners, anchor = [(0, 0), (479, 0), (0, 359), (479, 359)], matrix_of(records[2])
    errors = []
    for record, truth in zip(records, truths, strict=True):
        found = matrix_of(record)
        if found is None or anchor is None:
            errors.append(math.inf)
            continue
        back = np.linalg.inv(truth) @ truths[2] @ np.linalg.inv(anchor) @ found
        errors.append(np.linalg.norm(project(back, corners) - corners, axis=1).max())
    bench.score(
        f"mosaic, a camera that turns by 80 degrees, worst {max(errors):.2f} px", errors, {1: len(errors)}
    )


def evaluate_weir(bench: Bench) -> None:
    folder, mosaic = bench.data / "scenes/weir", bench.folder / "weir.jpg"
    records = bench.records("stitch", folder, "--json", "-o", mosaic)
    left_out = [record["file"] for record in records if record["status"] != "ok"]
    bench.check(f"mosaic, weir: left out {', '.join(left_out)}", left_out == ["unrelated.jpg"])
    if not bench.peers:
        return

    other = bench.folder / "other.jpg"

    def ours() -> float:
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        bench.records("stitch", folder, "--device", "cpu", "-j", 1, "-o", mosaic)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start

    def theirs() -> float:
        start = time.process_time()
        pictures = [read(path) for path in sorted(folder.iterdir())]
        cv2.imwrite(str(other), cv2.Stitcher.create().stitch(pictures)[1])
        return time.process_time() - start

    cv2.setNumThreads(1)
    # They take turns, so that both meet the same load.
    medians = np.median([(ours(), theirs()) for _ in range(15)], axis=0)
    for name, path, seconds in zip(("warpix", "cv2.Stitcher"), (mosaic, other), medians, strict=True):
        height, width = read(path).shape[:2]
        print(f"mosaic, weir, {name}: {width}x{height} in {seconds:.3f} s of one core")


def evaluate(bench: Bench) -> None:
    evaluate_grids(bench)
    evaluate_turns(bench)
    evaluate_weir(bench)
