"""Whole processes, file to file.

time:   four jobs on folders of 1080p images, beside one OpenCV process per core
auto:   --device auto on 1 to 10,000 such images, beside the better of cpu and cuda
thumbs: a folder of 64x64 images, beside the same, and beside a tenth of the folder
large:  one image of 400 megapixels, beside a folder of 1080p images, and beside a tenth of the pixels
small:  one 640x480 image, beside vips
check:  whether the GPU writes the CPU's files
"""

import argparse
import filecmp
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from folder_files import (
    cv2,
    damaged_jpeg,
    encode,
    full_hd_jpeg,
    full_hd_png,
    make_folder,
    mixed_jpeg,
    mosaic,
    thumbnail_jpeg,
)
from folder_jobs import ANGLE, CORES, JOBS, Job, OpenCvPool, check_same_picture
from process_rows import Run, Table, time_process

DISTINCT_FILES = 256
CLIFF_TARGET = 1 / 3
AUTO_TARGET = 0.8


def time_warpix(options: argparse.Namespace, job: Job, device: str, source: Path, output: Path) -> Run:
    """The median run. Its files stay in the folder `output`."""
    command = [options.warpix, *job.arguments(), "-q", "--device", device, str(source), "-o", f"{output}/"]
    runs = []
    for _ in range(options.runs):
        shutil.rmtree(output, ignore_errors=True)
        runs.append(time_process(command))
    return sorted(runs)[len(runs) // 2]


def first_files(folder: Path, count: int) -> Path:
    part = folder.with_name(f"{folder.name} {count}")
    if not part.exists():
        part.mkdir()
        for name in sorted(os.listdir(folder))[:count]:
            os.link(folder / name, part / name)
    return part


def mean_file_bytes(folder: Path, count: int) -> int:
    return round(
        statistics.mean((folder / name).stat().st_size for name in sorted(os.listdir(folder))[:count])
    )


def time_jobs(options: argparse.Namespace, table: Table, work: Path) -> None:
    counts = {"jpg": options.jpegs, "png": options.pngs}
    for kind, make in (("jpg", full_hd_jpeg), ("png", full_hd_png)):
        count = counts[kind] if "gpu" in table.devices else options.cpu_files
        make_folder(work / kind, make, kind, count, min(DISTINCT_FILES, options.cpu_files))
    ours, theirs = work / "ours", work / "theirs"
    with OpenCvPool() as peer:
        for job in JOBS:
            peer_seconds = peer.seconds_per_file(
                job, first_files(work / job.source, options.peer_files), theirs
            )
            for kind, device in table.devices.items():
                folder = (
                    work / job.source if kind == "gpu" else first_files(work / job.source, options.cpu_files)
                )
                files = len(os.listdir(folder))
                run = time_warpix(options, job, device, folder, ours)
                check_same_picture(ours, theirs)
                table.add(
                    f"{kind} folder {job}",
                    run,
                    peer.name,
                    peer_seconds * files,
                    job.target_on(kind),
                    files=files,
                    file_bytes=mean_file_bytes(ours, options.peer_files),
                    peer_file_bytes=mean_file_bytes(theirs, options.peer_files),
                )


def time_choice_of_device(options: argparse.Namespace, table: Table, work: Path) -> None:
    if "gpu" not in table.devices:
        sys.exit("auto needs a GPU")
    counts, devices = (1, 30, 300, 1000, 10_000), ["cpu", "cuda"]
    folder = make_folder(work / "all", full_hd_jpeg, "jpg", counts[-1], DISTINCT_FILES)
    for count in counts:
        runs = {
            device: time_warpix(options, JOBS[0], device, first_files(folder, count), work / "ours")
            for device in ("auto", *devices)
        }
        best = min(devices, key=lambda device: runs[device])
        name = f"gpu process auto, folder of {count:,}"
        table.add(name, runs["auto"], f"--device {best}", runs[best].seconds, AUTO_TARGET)
        # The GPU's lead only grows with the folder.
        if best == "cuda":
            devices = [best]


def usual_seconds_per_pixel(options: argparse.Namespace, work: Path) -> float:
    """Of the first job, on the CPU."""
    folder = make_folder(work / "usual", full_hd_jpeg, "jpg", options.cpu_files, CORES)
    return time_warpix(options, JOBS[0], "cpu", folder, work / "ours").seconds / (
        options.cpu_files * 1920 * 1080
    )


def time_thumbnails(options: argparse.Namespace, table: Table, work: Path) -> None:
    count, job, ours, theirs = options.thumbnails, JOBS[0], work / "ours", work / "theirs"
    folder = make_folder(work / "thumbnails", thumbnail_jpeg, "jpg", count, DISTINCT_FILES)
    tenth = first_files(folder, count // 10)
    with OpenCvPool() as peer:
        peer_seconds = peer.seconds_per_file(job, tenth, theirs) * count
    usual = usual_seconds_per_pixel(options, work) * count * 64 * 64
    for kind, device in table.devices.items():
        name = f"{count:,} thumbnails"
        run = time_warpix(options, job, device, folder, ours)
        check_same_picture(ours, theirs)
        table.add(f"{kind} folder {name}", run, peer.name, peer_seconds, files=count)
        table.add(f"{kind} cliff {name}", run, "1080p files on the CPU", usual, CLIFF_TARGET)
        table.add_growth(
            f"{kind} growth {name}", run, time_warpix(options, job, device, tenth, work / "tenth")
        )


def time_large_image(options: argparse.Namespace, table: Table, work: Path) -> None:
    large, tenth = work / "large.jpg", work / "tenth.jpg"
    side = round((options.megapixels * 1e6) ** 0.5)
    pixels = mosaic(random.Random(0), side, side)
    large.write_bytes(encode(pixels, "jpg"))
    tenth.write_bytes(encode(pixels[: round(side / 10**0.5), : round(side / 10**0.5)], "jpg"))
    del pixels
    usual = usual_seconds_per_pixel(options, work) * side * side
    for kind, device in table.devices.items():
        name = f"one image of {options.megapixels} megapixels"
        run, tenth_run = (
            time_warpix(options, JOBS[0], device, path, work / "ours") for path in (large, tenth)
        )
        table.add(f"{kind} cliff {name}", run, "1080p files on the CPU", usual, CLIFF_TARGET)
        table.add_growth(f"{kind} growth {name}", run, tenth_run)


def time_small_image(options: argparse.Namespace, table: Table, work: Path) -> None:
    """Both programs keep the whole image. Their runs take turns."""
    if not shutil.which("vips"):
        sys.exit("vips is not installed")
    peer = subprocess.run(["vips", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    for kind in ("jpg", "png"):
        source, ours, theirs = (work / f"{name}.{kind}" for name in ("small", "ours", "theirs"))
        source.write_bytes(encode(mosaic(random.Random(0), 640, 480), kind))
        quality, peer_quality = (["--quality", "85"], "[Q=85]") if kind == "jpg" else ([], "[compression=1]")
        commands = (
            [options.warpix, "rotate", "-q", "-a", str(ANGLE), *quality, str(source), "-o", str(ours)],
            ["vips", "rotate", str(source), f"{theirs}{peer_quality}", "--", str(-ANGLE)],
        )
        turns = [[time_process(command) for command in commands] for _ in range(7 * options.runs)]
        run, peer_run = (sorted(runs)[len(runs) // 2] for runs in zip(*turns, strict=True))
        colours = [cv2.mean(cv2.imread(str(path))) for path in (ours, theirs)]
        if max(abs(one - other) for one, other in zip(*colours, strict=True)) > 1:
            sys.exit("vips wrote another picture")
        table.add(f"cpu process one 640x480 {kind}", run, peer.replace("-", " "), peer_run.seconds, 1)


def agrees(warpix: str, job: Job, folder: Path) -> bool:
    """Whether the GPU gives the CPU's records, exit code and files."""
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
        environment = os.environ | {"WARPIX_JPEG_DECODER": "auto"}
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    cpu = run("cpu")
    output.rename(expected)
    gpu = run("cuda")
    names = sorted({path.name for path in (*output.iterdir(), *expected.iterdir())})
    same, different, missing = filecmp.cmpfiles(expected, output, names, shallow=False)
    same_records = (cpu.stdout, cpu.returncode) == (gpu.stdout, gpu.returncode)
    refused = cpu.stdout.count('"status":"error"')
    calls = re.search(r"jpeg colour\s+(\d+)", gpu.stderr)
    batches = int(calls[1]) if calls else 0
    print(
        f"{job} ({folder.name}): {len(same)} files equal, {len(different + missing)} not {(different + missing)[:5]};"
        f" {refused} refused; records {'equal' if same_records else 'DIFFER'};"
        f" {batches} batches decoded on the GPU",
        flush=True,
    )
    shutil.rmtree(output)
    shutil.rmtree(expected)
    gpu_decoded = job.source != "jpg" or batches > 0
    return bool(same) and gpu_decoded and same_records and not different and not missing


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


TIMINGS = {
    "time": time_jobs,
    "auto": time_choice_of_device,
    "thumbs": time_thumbnails,
    "large": time_large_image,
    "small": time_small_image,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("actions", nargs="+", choices=(*TIMINGS, "check"))
    parser.add_argument("warpix", help="the program")
    parser.add_argument("--json", action="store_true", help="print rows as warpix-bench --json does")
    parser.add_argument("--only", choices=("cpu", "gpu"), help="leave out the other device's rows")
    for flag, default, meaning in (
        ("--scratch", "/dev/shm", "where the folders are made; time needs 30 GB with a GPU"),
        ("--runs", 3, "runs of warpix, of which the median counts"),
        ("--jpegs", 8192, "time: JPEG inputs with the GPU"),
        ("--pngs", 2048, "time: PNG inputs with the GPU"),
        ("--cpu-files", 32 * CORES, "1080p inputs without the GPU"),
        ("--peer-files", 12 * CORES, "time: inputs of the peer"),
        ("--thumbnails", 100_000, "thumbs: inputs"),
        ("--megapixels", 400, "large: the image's size"),
        ("--mixed", 600, "check: sound files"),
        ("--damaged", 3000, "check: damaged files"),
    ):
        parser.add_argument(flag, type=type(default), default=default, help=f"{meaning} ({default})")
    options = parser.parse_args()
    cv2.setNumThreads(0)
    table = Table(options.warpix, options.only, options.json)
    for action in options.actions:
        with tempfile.TemporaryDirectory(dir=options.scratch) as work:
            if action in TIMINGS:
                TIMINGS[action](options, table, Path(work))
            elif not check(options, Path(work)):
                sys.exit("the GPU and the CPU disagree")


if __name__ == "__main__":
    main()
