"""The input folders of folders.py, made from scikit-image's photographs. The same arguments give the same files."""

import functools
import io
import os
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pool
from pathlib import Path
from typing import Any

from peer import require

PHOTOGRAPHS = ("astronaut.png", "chelsea.png", "coffee.png", "ihc.png", "motorcycle_left.png", "rocket.jpg")
TILE_WIDTH, TILE_HEIGHT = 384, 270
EXIF_ORIENTATION = 0x112
JPEG_QUALITY = 90
CORES = len(os.sched_getaffinity(0))

cv2 = require("cv2")
numpy = require("numpy")
pillow = require("PIL.Image")


@functools.cache
def photographs() -> list[Any]:
    folder = Path(require("skimage").__file__).parent / "data"
    return [cv2.imread(str(folder / name)) for name in PHOTOGRAPHS if (folder / name).exists()]


def mosaic(chance: random.Random, width: int, height: int) -> Any:
    image = numpy.empty((height, width, 3), "u1")
    for top in range(0, height, TILE_HEIGHT):
        for left in range(0, width, TILE_WIDTH):
            photo = chance.choice(photographs())
            y, x = (
                chance.randrange(photo.shape[0] - TILE_HEIGHT),
                chance.randrange(photo.shape[1] - TILE_WIDTH),
            )
            tile = image[top : top + TILE_HEIGHT, left : left + TILE_WIDTH]
            tile[:] = photo[y : y + tile.shape[0], x : x + tile.shape[1]]
    return image


def settings_for(extension: str) -> list[int]:
    """PNG has OpenCV's usual ones."""
    return [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if extension == "jpg" else []


def encode(image: Any, extension: str) -> bytes:
    return bytes(cv2.imencode(f".{extension}", image, settings_for(extension))[1])


def libpng_png(image: Any) -> bytes:
    """Naming a level also gives libpng back its choice of filters, and this is its strategy."""
    settings = [cv2.IMWRITE_PNG_COMPRESSION, 6, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_FILTERED]
    return bytes(cv2.imencode(".png", image, settings)[1])


def pillow_png(image: Any) -> bytes:
    file = io.BytesIO()
    pillow.fromarray(image[..., ::-1] if image.ndim == 3 else image).save(file, "PNG")
    return file.getvalue()


PNG_WRITERS: dict[str, Callable[[Any], bytes]] = {
    "OpenCV": functools.partial(encode, extension="png"),
    "libpng": libpng_png,
    "Pillow": pillow_png,
}


def full_hd_jpeg(seed: int) -> bytes:
    return encode(mosaic(random.Random(seed), 1920, 1080), "jpg")


def full_hd_png(seed: int) -> bytes:
    return encode(mosaic(random.Random(seed), 1920, 1080), "png")


@functools.cache
def scene() -> Any:
    return mosaic(random.Random(0), 2160, 1320)


def burst_jpeg(seed: int) -> bytes:
    """A 1080p view of one scene from a shaking hand, with noise of its own."""
    chance = random.Random(seed)
    corners = numpy.array([(0, 0), (1920, 0), (1920, 1080), (0, 1080)], "f4")
    shaken = numpy.array([[place + 120 + chance.uniform(-40, 40) for place in xy] for xy in corners], "f4")
    view = cv2.warpPerspective(scene(), cv2.getPerspectiveTransform(shaken, corners), (1920, 1080))
    return encode(cv2.add(view, numpy.random.default_rng(seed).integers(0, 6, view.shape, "u1")), "jpg")


def camera_jpeg(seed: int) -> bytes:
    return encode(mosaic(random.Random(seed), 4000, 3000), "jpg")


def imagenet_jpeg(seed: int) -> bytes:
    """With a longer side of 500 and tables of its own. Every other one is 4:4:4."""
    chance = random.Random(seed)
    width, height = chance.sample((500, chance.randrange(280, 460)), 2)
    sampling = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)[seed % 2]
    settings = [cv2.IMWRITE_JPEG_QUALITY, chance.randint(90, 98), cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    return bytes(cv2.imencode(".jpg", mosaic(chance, width, height), settings)[1])


def thumbnail_jpeg(seed: int) -> bytes:
    return encode(mosaic(random.Random(seed), 64, 64), "jpg")


def mixed_jpeg(seed: int, longest: int = 2400) -> bytes:
    """Of any size, quality, sampling and orientation. Some are grey, noise, progressive or have restarts."""
    chance = random.Random(seed)
    width, height = (max(1, int(longest * chance.random() ** 1.5)) for _ in range(2))
    pixels = mosaic(chance, width, height)
    if chance.random() < 0.1:
        pixels = numpy.random.default_rng(seed).integers(0, 2, pixels.shape, "u1") * 255
    image = pillow.fromarray(pixels).convert("L" if chance.random() < 0.15 else "RGB")
    exif = pillow.Exif()
    exif[EXIF_ORIENTATION] = chance.randint(1, 8)
    require("PIL.ImageFile").MAXBLOCK = 8 * width * height + 65536  # Optimised files must fit one block.
    file = io.BytesIO()
    image.save(
        file,
        "JPEG",
        quality=chance.choice((1, 5, 30, 50, 75, 85, 90, 95, 100)),
        subsampling=chance.randrange(3),
        optimize=chance.random() < 0.3,
        progressive=chance.random() < 0.05,
        restart_marker_blocks=chance.choice((0, 0, 0, 1, 50)),
        exif=exif,
    )
    return file.getvalue()


def damaged_jpeg(seed: int) -> bytes:
    """Cut short, doubled, with a flipped bit, or with a stretch of bytes replaced, dropped or added."""
    file = bytearray(mixed_jpeg(seed, longest=600))
    chance = random.Random(f"damage {seed}")
    at, length = chance.randrange(len(file)), chance.choice((1, 2, 16, 512))
    kind = chance.randrange(8)
    if kind == 0:
        file[at:] = chance.choice((b"", b"\xff\xd9", file[at:] + file))
    elif kind < 4:
        file[at] ^= 1 << chance.randrange(8)
    else:
        replacement = chance.choice((b"", bytes(length), chance.randbytes(length)))
        file[at : at + chance.choice((0, length, length))] = replacement
    return bytes(file)


def make_folder(
    folder: Path, make: Callable[[int], bytes], extension: str, count: int, distinct: int
) -> Path:
    """The files after the first `distinct` are hard links to those."""
    folder.mkdir()
    paths = [f"{folder}/{index:06}.{extension}" for index in range(count)]
    with Pool(CORES) as pool:
        for path, file in zip(paths, pool.imap(make, range(min(count, distinct))), strict=False):
            Path(path).write_bytes(file)
    for index in range(distinct, count):
        os.link(paths[index % distinct], paths[index])
    return folder


def first_files(folder: Path, count: int) -> Path:
    """A folder of no more than these."""
    names = os.listdir(folder)
    part = folder if count >= len(names) else folder.with_name(f"{folder.name} {count}")
    if not part.exists():
        part.mkdir()
        for name in sorted(names)[:count]:
            os.link(folder / name, part / name)
    return part


def remove_folder(folder: Path) -> None:
    """If it is there. Freeing gigabytes on one core would take longer than writing them did."""
    if not folder.exists():
        return
    paths = [entry.path for entry in os.scandir(folder)]
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(lambda first: list(map(os.unlink, paths[first::CORES])), range(CORES)))
    folder.rmdir()
