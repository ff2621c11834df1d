"""JPEG to JPEG as a user of torchvision would script it, with nvJPEG's decoder and encoder.

    folder_torchvision.py rotate=DEGREES|width=PIXELS BATCH QUALITY INPUTS OUTPUTS

Prints the seconds for each file, once a batch has warmed it up, and its name.
"""

import functools
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from peer import require

FILE_THREADS = 8

torch = require("torch")
torchvision = require("torchvision")
functional = torch.nn.functional
codec = torchvision.io


@functools.cache
def turned_grid(degrees: int, height: int, width: int) -> Any:
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    matrix = [[cosine, -sine * height / width, 0], [sine * width / height, cosine, 0]]
    return functional.affine_grid(torch.tensor([matrix], device="cuda"), (1, 3, height, width), False).half()


def rotated(degrees: int, images: list[Any]) -> list[Any]:
    """All at once, in half precision."""
    grid = turned_grid(degrees, *images[0].shape[1:]).expand(len(images), -1, -1, -1)
    return list(functional.grid_sample(torch.stack(images).half(), grid, align_corners=False).byte())


def shrunk(width: int, images: list[Any]) -> list[Any]:
    results = []
    for image in images:
        size = round(image.shape[1] * width / image.shape[2]), width
        results.append(
            functional.interpolate(image[None].float(), size, mode="bilinear", antialias=True)[0].byte()
        )
    return results


def convert(
    work: Callable[[list[Any]], list[Any]], batches: list[list[str]], quality: int, inputs: str, outputs: str
) -> None:
    """Other threads read the next batch and write the last."""
    with ThreadPoolExecutor(FILE_THREADS) as threads:

        def read(names: list[str]) -> Iterator[Any]:
            return threads.map(codec.read_file, [f"{inputs}/{name}" for name in names])

        reading, writes = read(batches[0]), []
        for names, following in zip(batches, [*batches[1:], []], strict=True):
            files, reading = list(reading), read(following)
            results = codec.encode_jpeg(work(codec.decode_jpeg(files, device="cuda")), quality=quality)
            for name, file in zip(names, results, strict=True):
                writes.append(threads.submit(codec.write_file, f"{outputs}/{name}", file.cpu()))
        for write in writes:
            write.result()


def main() -> None:
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    kind, amount = sys.argv[1].split("=")
    work = functools.partial({"rotate": rotated, "width": shrunk}[kind], int(amount))
    batch, quality, inputs, outputs = int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5]
    names = sorted(os.listdir(inputs))
    batches = [names[first : first + batch] for first in range(0, len(names), batch)]
    os.makedirs(outputs, exist_ok=True)
    convert(work, batches[:1], quality, inputs, outputs)
    start = time.perf_counter()
    convert(work, batches, quality, inputs, outputs)
    print((time.perf_counter() - start) / len(names), "torchvision", torchvision.__version__.split("+")[0])


if __name__ == "__main__":
    main()
