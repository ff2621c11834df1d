"""Times `warpix match --pairs all -f colmap`, file to file, on generated views of one texture.

The views are JPEGs of 640x480 with 4,000 SIFT features each. They lie in rows of 40, like those of an aerial
survey, and each overlaps up to 14 others. It needs `warpix` on the PATH.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 480
STEP_X, STEP_Y = 216, 250
COLUMNS = 40
GRAIN = 3


def write_views(folder: Path, count: int) -> None:
    rows = -(-count // COLUMNS)
    shape = ((HEIGHT + STEP_Y * rows) // GRAIN, (WIDTH + STEP_X * COLUMNS) // GRAIN)
    noise = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    ground = cv2.resize(noise, None, fx=GRAIN, fy=GRAIN, interpolation=cv2.INTER_CUBIC)
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        x, y = index % COLUMNS * STEP_X, index // COLUMNS * STEP_Y
        view = ground[y : y + HEIGHT, x : x + WIDTH]
        cv2.imwrite(str(folder / f"{index:05}.jpg"), view, [cv2.IMWRITE_JPEG_QUALITY, 85])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        views, matches = Path(work) / "views", Path(work) / "matches.txt"
        write_views(views, options.images)
        command = [
            "warpix",
            "match",
            "-q",
            "--pairs",
            "all",
            "--device",
            options.device,
            views,
            "-o",
            matches,
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True)
        seconds = time.perf_counter() - start
        text = matches.read_bytes()
    pairs = text.count(b"\n\n")
    if pairs != options.images * (options.images - 1) // 2:
        raise SystemExit(f"the file holds {pairs} pairs")
    found = text.count(b"\n") - 2 * pairs
    print(
        f"{options.images} images, {pairs} pairs, {found} matches: {seconds:.2f} s, {pairs / seconds:.0f} pairs/s"
    )


if __name__ == "__main__":
    main()
