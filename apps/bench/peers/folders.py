"""Whole folders, file to file: warpix beside one OpenCV process per core, or the GPU's files against the CPU's.

warpix is timed as a whole process. The peer works on a part of the folder, so its start is left out of its time.
"""

import argparse
import filecmp
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import NamedTuple

from folder_files import cv2, damaged_jpeg, encode, full_hd_jpeg, full_hd_png, make_folder, mixed_jpeg

ANGLE = 17
DISTINCT_FILES = 256
CORES = len(os.sched_getaffinity(0))
# With these the peer reuses its frames' memory, as warpix does, rather than fault in fresh pages.
PEER_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


class Job(NamedTuple):
    command: str
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.command}, {self.source} to {self.target}"

    def arguments(self) -> list[str]:
        own = ["-a", str(ANGLE), "--canvas", "same"] if self.command == "rotate" else []
        return [self.command, *own, "-f", self.target, *(["--quality", "90"] if self.target == "jpg" else [])]


JOBS = (
    Job("rotate", "jpg", "jpg"),
    Job("rotate", "jpg", "png"),
    Job("sobel", "jpg", "png"),
    Job("rotate", "png", "png"),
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
    ready.wait()


def peer_seconds(job: Job, paths: list[Path], output: Path) -> float:
    output.mkdir()
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(CORES + 1)
    os.environ.update(PEER_MALLOC)
    with context.Pool(CORES, start_peer, (ready,)) as pool:
        for name in PEER_MALLOC:
            del os.environ[name]
        ready.wait()
        start = time.perf_counter()
        pool.starmap(peer_file, [(job, path, output) for path in paths], 1)
        return time.perf_counter() - start


def remove_output(output: Path) -> float:
    """Gives the mean size of its files in kB."""
    sizes = [path.stat().st_size for path in output.iterdir()]
    shutil.rmtree(output)
    return sum(sizes) / len(sizes) / 1e3


def measure(options: argparse.Namespace, work: Path) -> None:
    make_folder(work / "jpg", full_hd_jpeg, "jpg", options.jpegs, DISTINCT_FILES)
    make_folder(work / "png", full_hd_png, "png", options.pngs, DISTINCT_FILES)
    output = work / "out"
    print(f"1920x1080, {CORES} cores, --device {options.device}, OpenCV {cv2.__version__}")
    print("| Job | Files | warpix, images/s | kB | OpenCV, images/s | kB | Ratio | warpix runs, s |")
    print("| --- " * 8 + "|")
    for job in JOBS:
        paths = sorted((work / job.source).iterdir())
        command = [
            options.warpix,
            *job.arguments(),
            "-q",
            "--device",
            options.device,
            work / job.source,
            "-o",
            output,
        ]
        runs = []
        for _ in range(options.runs):
            start = time.perf_counter()
            subprocess.run(command, check=True)
            runs.append(time.perf_counter() - start)
            size = remove_output(output)
        rate = len(paths) / statistics.median(runs)
        part = paths[: options.peer_files]
        peer_rate = len(part) / peer_seconds(job, part, output)
        peer = f"{peer_rate:.0f} | {remove_output(output):.0f} | {rate / peer_rate:.1f}x"
        seconds = " ".join(f"{run:.2f}" for run in runs)
        print(f"| {job} | {len(paths)} | {rate:.0f} | {size:.0f} | {peer} | {seconds} |", flush=True)


def agrees(warpix: str, job: Job, folder: Path) -> bool:
    """Whether the GPU, with its JPEG engine, gives the CPU's records, messages, exit code and files."""
    output, expected = folder.with_name("out"), folder.with_name("expected")

    def run(device: str) -> subprocess.CompletedProcess[str]:
        output.mkdir()
        command = [
            warpix,
            *job.arguments(),
            "--json",
            "--profile",
            "--device",
            device,
            str(folder),
            "-o",
            str(output),
        ]
        environment = os.environ | {"WARPIX_JPEG_DECODER": "engine"}
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    cpu = run("cpu")
    output.rename(expected)
    gpu = run("cuda")
    names = sorted({path.name for path in (*output.iterdir(), *expected.iterdir())})
    same, different, missing = filecmp.cmpfiles(expected, output, names, shallow=False)
    same_records = (cpu.stdout, cpu.returncode) == (gpu.stdout, gpu.returncode)
    refused = cpu.stdout.count('"status":"error"')
    on_engine = re.search(r"jpeg colour\s+(\d+)", gpu.stderr)
    print(
        f"{job} ({folder.name}): {len(same)} files equal, {len(different + missing)} not {(different + missing)[:5]};"
        f" {refused} refused; records {'equal' if same_records else 'DIFFER'};"
        f" {on_engine[1] if on_engine else 0} decoded by the engine, with its probes",
        flush=True,
    )
    shutil.rmtree(output)
    shutil.rmtree(expected)
    return bool(same) and same_records and not different and not missing


def check(options: argparse.Namespace, work: Path) -> bool:
    mixed = make_folder(work / "mixed", mixed_jpeg, "jpg", options.mixed, options.mixed)
    damaged = make_folder(work / "damaged", damaged_jpeg, "jpg", options.damaged, options.damaged)
    pngs = work / "pngs"
    subprocess.run(
        [options.warpix, "rotate", "-a", "0", "-q", "--device", "cpu", "-f", "png", mixed, "-o", pngs],
        check=True,
    )
    cases = [(job, mixed if job.source == "jpg" else pngs) for job in JOBS] + [(JOBS[1], damaged)]
    return sum(agrees(options.warpix, job, folder) for job, folder in cases) == len(cases)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("action", choices=("time", "check"))
    parser.add_argument("warpix", help="the program")
    parser.add_argument("--scratch", default="/dev/shm", help="where the folders are made; time needs 30 GB")
    parser.add_argument("--device", default="auto", help="time: warpix's device")
    parser.add_argument("--jpegs", type=int, default=8192, help="time: JPEG inputs")
    parser.add_argument("--pngs", type=int, default=2048, help="time: PNG inputs")
    parser.add_argument("--peer-files", type=int, default=512, help="time: inputs of the peer")
    parser.add_argument(
        "--runs", type=int, default=3, help="time: runs of warpix, of which the median counts"
    )
    parser.add_argument("--mixed", type=int, default=600, help="check: sound files")
    parser.add_argument("--damaged", type=int, default=3000, help="check: damaged files")
    options = parser.parse_args()
    cv2.setNumThreads(0)
    with tempfile.TemporaryDirectory(dir=options.scratch) as work:
        if options.action == "time":
            measure(options, Path(work))
        elif not check(options, Path(work)):
            sys.exit("the GPU and the CPU disagree")


if __name__ == "__main__":
    main()
