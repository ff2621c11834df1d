"""The jobs of folders.py, as warpix takes them and as a user of OpenCV would script them."""

import contextlib
import functools
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any, NamedTuple, Self

from folder_files import JPEG_QUALITY, cv2, numpy, settings_for
from peer import reuse_memory

ANGLE = 17
KEYPOINTS = 4000
# The detectors differ in detail, and so choose partly different keypoints as their strongest.
LEAST_SHARED_KEYPOINTS = 0.4


def rotated(path: str) -> Any:
    image = cv2.imread(path)
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), ANGLE, 1)
    return cv2.warpAffine(image, matrix, (width, height))


def edges(path: str) -> Any:
    grey = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    slopes = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    return cv2.convertScaleAbs(cv2.magnitude(*slopes), alpha=1 / 4)


def shrunk(width: int, decoding: int, path: str) -> Any:
    image = cv2.imread(path, decoding)
    height = round(image.shape[0] * width / image.shape[1])
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def described(image: Any) -> dict[str, Any]:
    keypoints, descriptors = cv2.SIFT_create(KEYPOINTS).detectAndCompute(image, None)
    rows = [(*keypoint.pt, keypoint.size, keypoint.angle, keypoint.response) for keypoint in keypoints]
    return {"keypoints": numpy.array(rows, "f4"), "descriptors": descriptors}


def features(path: str) -> Any:
    found = described(cv2.imread(path, cv2.IMREAD_GRAYSCALE))
    return found | {"descriptors": found["descriptors"].astype("u1")}


def reference_for(folder: Path) -> Path:
    return folder.with_name("reference.jpg")


@functools.cache
def reference_features(folder: Path) -> dict[str, Any]:
    return described(cv2.imread(str(reference_for(folder))))


def aligned(path: str) -> Any:
    """It has no cross-check, and no refinement on pixels."""
    image = cv2.imread(path)
    own, reference = described(image), reference_features(Path(path).parent)
    nearest = cv2.BFMatcher().knnMatch(own["descriptors"], reference["descriptors"], k=2)
    matches = [first for first, second in nearest if first.distance < 0.8 * second.distance]
    sources = own["keypoints"][[match.queryIdx for match in matches], :2]
    targets = reference["keypoints"][[match.trainIdx for match in matches], :2]
    matrix, _ = cv2.findHomography(sources, targets, cv2.USAC_MAGSAC, 3)
    return cv2.warpPerspective(image, matrix, image.shape[1::-1])


class Job(NamedTuple):
    title: str
    command: str
    opencv: Callable[[str], Any]
    inputs: str
    extension: str
    # How many files warpix gets with the GPU, and how many each core gets without it and with OpenCV.
    gpu_files: int
    files_per_core: int
    # The arguments of folder_torchvision.py: the work, and the files in a batch.
    torchvision: tuple[str, int] | None = None
    # If fewer than all, for warpix and for its peer.
    cores: int | None = None
    cpu_flags: str = ""
    # How far OpenCV's pixels may be from ours, on average. Its filter for shrinking is another.
    levels: float = 1

    def arguments(self, device: str, source: Path) -> list[str]:
        quality = f"--quality {JPEG_QUALITY}" if self.extension == "jpg" else ""
        own = self.cpu_flags if device == "cpu" else ""
        command = self.command.format(reference=reference_for(source))
        return f"{command} {own} -f {self.extension} {quality} --device {device}".split()


ROTATE = f"rotate -a {ANGLE} --canvas same"
JOBS = {
    "rotate": Job(
        "rotate, jpg to jpg", ROTATE, rotated, "1080p.jpg", "jpg", 32768, 48, (f"rotate={ANGLE}", 64)
    ),
    "rotate-4": Job("rotate, jpg to jpg, 4 cores", ROTATE, rotated, "1080p.jpg", "jpg", 16384, 48, cores=4),
    "imagenet": Job(
        "resize, ImageNet-sized jpg",
        "resize --width 224",
        functools.partial(shrunk, 224, cv2.IMREAD_COLOR),
        "imagenet.jpg",
        "jpg",
        131072,
        512,
        ("width=224", 256),
        levels=4,
    ),
    "12mp": Job(
        "resize, 12-megapixel jpg",
        "resize --width 500",
        functools.partial(shrunk, 500, cv2.IMREAD_REDUCED_COLOR_4),
        "12mp.jpg",
        "jpg",
        8192,
        32,
        ("width=500", 16),
        cpu_flags="--draft",
        levels=7,
    ),
    "to-png": Job("rotate, jpg to png", ROTATE, rotated, "1080p.jpg", "png", 8192, 24),
    "sobel": Job("sobel, jpg to png", "sobel", edges, "1080p.jpg", "png", 16384, 40),
    "png": Job("rotate, png to png", ROTATE, rotated, "1080p.png", "png", 8192, 16),
    "features": Job("features, jpg to npz", "features", features, "1080p.jpg", "npz", 8192, 4),
    "align": Job("align, jpg to jpg", "align -r {reference}", aligned, "burst.jpg", "jpg", 8192, 4),
}


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds the processes that start within it to this many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def peer_file(work: Callable[[str], Any], extension: str, folder: str, output: str, name: str) -> None:
    path, result = f"{output}/{name[:-3]}{extension}", work(f"{folder}/{name}")
    if extension == "npz":
        numpy.savez(path, **result)
    else:
        cv2.imwrite(path, result, settings_for(extension))


def start_peer(ready: Barrier) -> None:
    cv2.setNumThreads(0)
    reuse_memory()
    ready.wait()


class OpenCvPool:
    """One process per core. They work on a part of warpix's files, so their start is left out of their time."""

    name = f"OpenCV {cv2.__version__}"

    def __enter__(self) -> Self:
        context = multiprocessing.get_context("fork")
        self.cores = len(os.sched_getaffinity(0))
        ready = context.Barrier(self.cores + 1)
        self.pool = context.Pool(self.cores, start_peer, (ready,))
        ready.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.terminate()

    def seconds_per_file(self, job: Job, folder: Path, output: Path) -> float:
        output.mkdir()
        one = functools.partial(peer_file, job.opencv, job.extension, str(folder), str(output))
        names = sorted(os.listdir(folder))
        self.pool.map(one, names[: self.cores], 1)  # Warms each process up.
        start = time.perf_counter()
        self.pool.map(one, names, max(1, len(names) // (64 * self.cores)))
        return (time.perf_counter() - start) / len(names)


def check_same_keypoints(ours: Path, theirs: Path, peer: str) -> None:
    own, other = (numpy.load(path)["keypoints"][:, :2] for path in (ours, theirs))
    shared = sum(numpy.hypot(*(other - point).T).min() <= 1 for point in own) / max(len(own), len(other))
    if shared < LEAST_SHARED_KEYPOINTS or abs(len(own) - len(other)) > 0.1 * len(other):
        sys.exit(
            f"{theirs.name} from {peer} has {len(other)} keypoints for {len(own)}; {shared:.0%} are shared"
        )


def check_same_result(ours: Path, theirs: Path, peer: str, levels: float) -> None:
    """Of the first file in each of two folders."""
    name = min(os.listdir(theirs))
    if name.endswith(".npz"):
        check_same_keypoints(ours / name, theirs / name, peer)
        return
    difference = cv2.absdiff(*(cv2.imread(str(folder / name)) for folder in (ours, theirs))).mean()
    if difference > levels:
        sys.exit(f"{name} from {peer} is {difference:.1f} levels from ours on average")
