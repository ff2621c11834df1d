"""Whole processes, file to file.

time:   jobs on folders, beside one OpenCV process per core, and some beside torchvision on the GPU
auto:   --device auto on 1 to 10,000 1080p images, beside the better of cpu and cuda
thumbs: a folder of 64x64 images, beside the same, and beside a tenth of the folder
large:  one image of 400 megapixels, beside a folder of 1080p images, and beside a tenth of the pixels
small:  one 640x480 image, beside vips
pack:   resize, crop and normalise into one array, beside one OpenCV process per core
tar:    resize from tar to tar, beside folder to folder
writers: rotate on PNGs from OpenCV, libpng, Pillow and warpix, --device auto beside cpu
check:  whether the GPU writes the CPU's files and records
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
    CORES,
    JPEG_QUALITY,
    burst_jpeg,
    camera_jpeg,
    cv2,
    damaged_jpeg,
    encode,
    first_files,
    full_hd_jpeg,
    full_hd_png,
    imagenet_jpeg,
    make_folder,
    mixed_jpeg,
    mosaic,
    remove_folder,
    thumbnail_jpeg,
)
from folder_jobs import ANGLE, JOBS, Job, OpenCvPool, check_same_result, on_cores, reference_for
from folder_sets import scaled, time_into, time_pack, time_tar, time_writers
from process_rows import Run, Table, time_process

DISTINCT_FILES = 256
# How each folder's files are made, and how many of them differ.
INPUTS = {
    "1080p.jpg": (full_hd_jpeg, DISTINCT_FILES),
    "1080p.png": (full_hd_png, DISTINCT_FILES),
    "imagenet.jpg": (imagenet_jpeg, 2048),
    "12mp.jpg": (camera_jpeg, 64),
    "burst.jpg": (burst_jpeg, 64),
}
USUAL_JOB = JOBS["rotate"]
TORCHVISION_BATCHES = 24
# It rotates in half precision, and cuts fractions off.
TORCHVISION_LEVELS = 7


def time_warpix(options: argparse.Namespace, job: Job, device: str, source: Path, output: Path) -> Run:
    """The median run. Its files stay in the folder `output`."""
    return time_into(options, " ".join(job.arguments(device, source)), source, output)


def file_bytes(ours: Path, theirs: Path) -> dict[str, int]:
    """The mean sizes of the files that both folders have."""
    names = set(os.listdir(ours)) & set(os.listdir(theirs))
    return {
        key: round(statistics.mean((folder / name).stat().st_size for name in names))
        for key, folder in (("file_bytes", ours), ("peer_file_bytes", theirs))
    }


def time_torchvision(work: str, batch: int, folder: Path, output: Path) -> tuple[float, str]:
    """Its seconds for each file, and its name."""
    script = Path(__file__).with_name("folder_torchvision.py")
    command = [sys.executable, script, work, batch, JPEG_QUALITY, folder, output]
    seconds, name = subprocess.check_output(list(map(str, command)), text=True).strip().split(maxsplit=1)
    return float(seconds), name


def files_for(options: argparse.Namespace, job: Job, kind: str) -> int:
    return scaled(options, job.gpu_files if kind == "gpu" else job.files_per_core * (job.cores or CORES))


def time_job(options: argparse.Namespace, table: Table, job: Job, kinds: list[str], work: Path) -> None:
    inputs, ours, theirs, torchvisions = (
        work / name for name in (job.inputs, "ours", "opencv", "torchvision")
    )
    with OpenCvPool() as peer:
        peer_seconds = peer.seconds_per_file(job, first_files(inputs, files_for(options, job, "cpu")), theirs)
    for kind in kinds:
        name, files = f"{kind} folder {job.title}", files_for(options, job, kind)
        run = time_warpix(options, job, table.devices[kind], first_files(inputs, files), ours)
        check_same_result(ours, theirs, peer.name, job.levels)
        table.add(name, run, peer.name, peer_seconds * files, files=files, **file_bytes(ours, theirs))
        if kind == "gpu" and job.torchvision and not options.no_torchvision:
            task, batch = job.torchvision
            part = first_files(inputs, scaled(options, TORCHVISION_BATCHES * batch))
            seconds, other = time_torchvision(task, batch, part, torchvisions)
            check_same_result(ours, torchvisions, other, TORCHVISION_LEVELS)
            sizes = file_bytes(ours, torchvisions)
            table.add(f"{name}, torchvision", run, other, seconds * files, files=files, **sizes)
        if options.beside:
            beside = argparse.Namespace(warpix=options.beside, runs=options.runs)
            earlier = time_warpix(beside, job, table.devices[kind], first_files(inputs, files), ours)
            check_same_result(ours, theirs, peer.name, job.levels)
            table.add(f"{name}, beside", run, Path(options.beside).name, earlier.seconds, files=files)
    for folder in (ours, theirs, torchvisions):
        remove_folder(folder)


def time_jobs(options: argparse.Namespace, table: Table, work: Path) -> None:
    # A row of few cores shows how much of them the GPU needs, so it has no twin on the CPU.
    rows = {
        JOBS[row]: kinds
        for row in options.rows
        if (kinds := [kind for kind in table.devices if kind == "gpu" or JOBS[row].cores is None])
    }
    for name, (make, distinct) in INPUTS.items():
        counts = [files_for(options, job, kind) for job in rows if job.inputs == name for kind in rows[job]]
        if counts:
            make_folder(work / name, make, name[-3:], max(counts), distinct)
    reference_for(work / "burst.jpg").write_bytes(burst_jpeg(DISTINCT_FILES))
    for job, kinds in rows.items():
        with on_cores(job.cores or CORES):
            time_job(options, table, job, kinds, work)


def time_choice_of_device(options: argparse.Namespace, table: Table, work: Path) -> None:
    if "gpu" not in table.devices:
        sys.exit("auto needs a GPU")
    counts, devices = (1, 30, 300, 1000, 10_000), ["cpu", "cuda"]
    folder = make_folder(work / "all", full_hd_jpeg, "jpg", counts[-1], DISTINCT_FILES)
    for count in counts:
        runs = {
            device: time_warpix(options, USUAL_JOB, device, first_files(folder, count), work / "ours")
            for device in ("auto", *devices)
        }
        best = min(devices, key=lambda device: runs[device])
        name = f"gpu process auto, folder of {count:,}"
        table.add(name, runs["auto"], f"--device {best}", runs[best].seconds)
        # The GPU's lead only grows with the folder.
        if best == "cuda":
            devices = [best]


def usual_seconds_per_pixel(options: argparse.Namespace, work: Path) -> float:
    """On the CPU."""
    folder = make_folder(work / "usual", full_hd_jpeg, "jpg", options.cpu_files, CORES)
    return time_warpix(options, USUAL_JOB, "cpu", folder, work / "ours").seconds / (
        options.cpu_files * 1920 * 1080
    )


def time_thumbnails(options: argparse.Namespace, table: Table, work: Path) -> None:
    count, job, ours, theirs = options.thumbnails, USUAL_JOB, work / "ours", work / "theirs"
    folder = make_folder(work / "thumbnails", thumbnail_jpeg, "jpg", count, DISTINCT_FILES)
    tenth = first_files(folder, count // 10)
    with OpenCvPool() as peer:
        peer_seconds = peer.seconds_per_file(job, tenth, theirs) * count
    usual = usual_seconds_per_pixel(options, work) * count * 64 * 64
    for kind, device in table.devices.items():
        name = f"{count:,} thumbnails"
        run = time_warpix(options, job, device, folder, ours)
        check_same_result(ours, theirs, peer.name, job.levels)
        table.add(f"{kind} folder {name}", run, peer.name, peer_seconds, files=count)
        table.add(f"{kind} cliff {name}", run, "1080p files on the CPU", usual)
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
            time_warpix(options, USUAL_JOB, device, path, work / "ours") for path in (large, tenth)
        )
        table.add(f"{kind} cliff {name}", run, "1080p files on the CPU", usual)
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
        table.add(f"cpu process one 640x480 {kind}", run, peer.replace("-", " "), peer_run.seconds)


def agrees(warpix: str, job: Job, folder: Path) -> bool:
    """Whether the GPU gives the CPU's records, exit code and files."""
    output, expected = folder.with_name("out"), folder.with_name("expected")

    def run(device: str) -> subprocess.CompletedProcess[str]:
        output.mkdir()
        command = [
            warpix,
            *job._replace(cpu_flags="").arguments(device, folder),
            "--json",
            "--profile",
            str(folder),
            "-o",
            str(output),
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False)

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
        f"{job.title} ({folder.name}): {len(same)} files equal, {len(different + missing)} not {(different + missing)[:5]};"
        f" {refused} refused; records {'equal' if same_records else 'DIFFER'};"
        f" {batches} batches decoded on the GPU",
        flush=True,
    )
    shutil.rmtree(output)
    shutil.rmtree(expected)
    decoded_on_gpu = batches > 0 or not any(name.endswith(".jpg") for name in os.listdir(folder))
    return bool(same) and decoded_on_gpu and same_records and not different and not missing


def check(options: argparse.Namespace, work: Path) -> bool:
    mixed = make_folder(work / "mixed", mixed_jpeg, "jpg", options.mixed, options.mixed)
    damaged = make_folder(work / "damaged", damaged_jpeg, "jpg", options.damaged, options.damaged)
    pngs = work / "pngs"
    subprocess.run(
        [options.warpix, "rotate", "-a", "0", "-q", "--device", "cpu", "-f", "png", mixed, "-o", pngs],
        check=True,
    )
    burst = make_folder(work / "burst", burst_jpeg, "jpg", 2 * CORES, 2 * CORES)
    reference_for(burst).write_bytes(burst_jpeg(DISTINCT_FILES))
    folders = {"burst.jpg": burst, "1080p.png": pngs}
    jobs = [JOBS[row] for row in options.rows if JOBS[row].cores is None]
    cases = [(job, folders.get(job.inputs, mixed)) for job in jobs] + [(JOBS["to-png"], damaged)]
    return sum(agrees(options.warpix, job, folder) for job, folder in cases) == len(cases)


TIMINGS = {
    "time": time_jobs,
    "auto": time_choice_of_device,
    "thumbs": time_thumbnails,
    "large": time_large_image,
    "small": time_small_image,
    "pack": time_pack,
    "tar": time_tar,
    "writers": time_writers,
}


def job_names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(JOBS):
        raise argparse.ArgumentTypeError(f"there is no row {min(unknown)}")
    return text.split(",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("actions", nargs="+", choices=(*TIMINGS, "check"))
    parser.add_argument("warpix", help="the program")
    parser.add_argument("--json", action="store_true", help="print rows as warpix-bench --json does")
    parser.add_argument("--only", choices=("cpu", "gpu"), help="leave out the other device's rows")
    parser.add_argument(
        "--rows", type=job_names, default=list(JOBS), help=f"time, check: some of {','.join(JOBS)}"
    )
    parser.add_argument("--beside", metavar="PROGRAM", help="time: also another build, on the same files")
    parser.add_argument("--no-torchvision", action="store_true", help="time: leave out that peer")
    for flag, default, meaning in (
        ("--scratch", "/dev/shm", "where the folders are made; time and pack need 30 GB with a GPU"),
        ("--runs", 1, "runs of warpix, of which the median counts"),
        ("--scale", 1.0, "time, pack, tar, writers: multiplies every number of files"),
        ("--cpu-files", 32 * CORES, "thumbs, large: 1080p inputs"),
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
