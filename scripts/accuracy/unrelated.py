"""Pictures that show different things, for which no method may give a model."""

from pathlib import Path

import numpy as np

from accuracy.bench import Bench
from accuracy.scenery import Shape, blobs, clouds, exposed, photograph, spots, stamped, vignetting

KINDS = ("smooth", "noisy", "starry", "textured", "vignetted", "photographs")


def round_field(shape: Shape, radius: float, rim: float) -> np.ndarray:
    y, x = np.ogrid[: shape[0], : shape[1]]
    return (1 - np.tanh((np.hypot(x - shape[1] / 2, y - shape[0] / 2) - radius) / (2 * rim))) / 2


def pictures(bench: Bench, rng: np.random.Generator, kind: str, shape: Shape, count: int) -> list[np.ndarray]:
    """From one camera, so that they share its hot pixels and vignetting."""
    photos = sorted(bench.data.glob("photos/*")) + sorted(bench.data.glob("oxford/*/img1.png"))
    hot = 200 * spots(rng, shape, 60, 0)
    scenes = {
        "smooth": lambda _: exposed(rng, 255 * blobs(rng, shape, rng.uniform(4, 25)), rng.choice([0, 1, 3])),
        "noisy": lambda _: exposed(rng, 100 + 10 * clouds(rng, shape), rng.uniform(2, 30)),
        "grainy": lambda _: exposed(rng, 80 + 80 * clouds(rng, shape), rng.uniform(2, 30)),
        "starry": lambda _: exposed(
            rng, 20 + 200 * spots(rng, shape, int(rng.integers(8, 150)), 1.5) + hot, 2
        ),
        "textured": lambda _: exposed(rng, rng.uniform(15, 255) * clouds(rng, shape), 1),
        "vignetted": lambda _: exposed(rng, (180 + 20 * blobs(rng, shape, 10)) * vignetting(shape, 0.5), 1),
        "photographs": lambda number: exposed(rng, 255 * photograph(rng, shape, photos[number]), 1),
    }
    return [scenes[kind](number) for number in range(count)]


def in_round_fields(bench: Bench, rng: np.random.Generator, count: int) -> list[list[Path]]:
    """As through a microscope: groups with a sharp and with a soft rim."""
    groups = []
    for rim in (0.3, 2):
        field = round_field((180, 240), 84, rim)
        scenes = (
            100 + rng.uniform(10, 80) * blobs(rng, field.shape, rng.uniform(4, 12)) for _ in range(count)
        )
        groups.append([bench.save(exposed(rng, scene * field, 1)) for scene in scenes])
    return groups


def false_models(bench: Bench, paths: list[Path], *flags: str) -> int:
    """Among all pairs."""
    found = 0
    for number, reference in enumerate(paths[:-1]):
        for record in bench.records("homography", "-r", reference, *paths[number + 1 :], *flags):
            found += "matrix" in record
            if bench.verbose and "matrix" in record:
                print(
                    " ",
                    reference.name,
                    record["file"],
                    *flags,
                    record["found_by"],
                    np.round(record["matrix"][2:6:3], 2),
                )
    return found


def evaluate(bench: Bench) -> None:
    """Without --peers, fewer pictures and methods. Where auto finds no model, it has tried all but orb."""
    rng = np.random.default_rng(bench.seed)
    methods = ("auto", "sift", "orb", "stars", "pixels") if bench.peers else ("auto", "orb")
    counts = dict.fromkeys(KINDS, 15) | {"photographs": 10} if bench.peers else dict.fromkeys(KINDS, 4)
    groups = [
        [bench.save(picture) for picture in pictures(bench, rng, kind, (180, 240), count)]
        for kind, count in counts.items()
    ]
    total = sum(len(group) * (len(group) - 1) // 2 for group in groups)
    for method in methods:
        found = sum(false_models(bench, group, "--features", method) for group in groups)
        bench.check(f"unrelated, {method}: {found} of {total} have a model", found == 0)

    groups = []
    # Under the noise of "noisy" no scene shows, which makes a logo one object on a blank ground.
    for kind in ("grainy" if kind == "noisy" else kind for kind in KINDS):
        for stamp in ("logo", "date"):
            # Two have it in the same place.
            places = [(160, 230), (160, 230), (120, 200)]
            marked = zip(pictures(bench, rng, kind, (240, 320), 3), places, strict=True)
            groups.append([bench.save(stamped(picture, stamp, place)) for picture, place in marked])
    for model in ("homography", "shift") if bench.peers else ("homography",):
        for method in methods:
            found = sum(
                false_models(bench, group, "--features", method, "--model", model) for group in groups
            )
            text = f"a shared logo or date, {method}, {model}: {found} of {3 * len(groups)} have a model"
            bench.check(text, found == 0)

    groups = in_round_fields(bench, rng, 10 if bench.peers else 3)
    total = sum(len(group) * (len(group) - 1) // 2 for group in groups)
    for method in methods:
        found = sum(false_models(bench, group, "--features", method) for group in groups)
        bench.check(f"one round field of view, {method}: {found} of {total} have a model", found == 0)
