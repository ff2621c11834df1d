"""The jobs of folders.py, as warpix takes them and as a user of OpenCV would script them."""

import multiprocessing
import os
import shutil
import sys
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import NamedTuple, Self

from folder_files import cv2, encode
from peer import reuse_memory

ANGLE = 17
CORES = len(os.sched_getaffinity(0))


class Job(NamedTuple):
    command: str
    source: str
    target: str
    gpu_ratio: float
    cpu_ratio: float

    def __str__(self) -> str:
        return f"{self.command}, {self.source} to {self.target}"

    def arguments(self) -> list[str]:
        own = ["-a", str(ANGLE), "--canvas", "same"] if self.command == "rotate" else []
        return [self.command, *own, "-f", self.target, *(["--quality", "90"] if self.target == "jpg" else [])]

    def target_on(self, kind: str) -> float:
        return self.gpu_ratio if kind == "gpu" else self.cpu_ratio


JOBS = (
    Job("rotate", "jpg", "jpg", 8, 1.3),
    Job("rotate", "jpg", "png", 15, 2),
    Job("sobel", "jpg", "png", 8, 1.5),
    Job("rotate", "png", "png", 5, 2),
)


def peer_file(job: Job, path: Path, output: Path) -> None:
    if job.command == "rotate":
        image = cv2.imread(str(path))
        height, width = image.shape[:2]
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), ANGLE, 1)
        result = cv2.warpAffine(image, matrix, (width, height))
    else:
        grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        slopes = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
        result = cv2.convertScaleAbs(cv2.magnitude(*slopes), alpha=1 / 4)
    (output / f"{path.stem}.{job.target}").write_bytes(encode(result, job.target))


def start_peer(ready: Barrier) -> None:
    cv2.setNumThreads(0)
    reuse_memory()
    ready.wait()


class OpenCvPool:
    """One process per core. They work on a part of warpix's files, so their start is left out of their time."""

    name = f"OpenCV {cv2.__version__}"

    def __enter__(self) -> Self:
        context = multiprocessing.get_context("fork")
        ready = context.Barrier(CORES + 1)
        self.pool = context.Pool(CORES, start_peer, (ready,))
        ready.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.terminate()

    def seconds_per_file(self, job: Job, folder: Path, output: Path) -> float:
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        tasks = [(job, path, output) for path in sorted(folder.iterdir())]
        self.pool.starmap(peer_file, tasks[:CORES], 1)  # Warms each process up.
        start = time.perf_counter()
        self.pool.starmap(peer_file, tasks, max(1, len(tasks) // (16 * CORES)))
        return (time.perf_counter() - start) / len(tasks)


def check_same_picture(ours: Path, theirs: Path) -> None:
    """Of the first file in each of two folders."""
    name = min(os.listdir(theirs))
    difference = cv2.absdiff(*(cv2.imread(str(folder / name)) for folder in (ours, theirs))).mean()
    if difference > 1:
        sys.exit(f"OpenCV's {name} is {difference:.1f} levels from ours on average")
