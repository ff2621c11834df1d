"""The actions of folders.py that are about data sets: one array, tar shards, and PNGs from several writers."""

import argparse
import functools
import os
import random
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import Any

from folder_files import (
    CORES,
    PNG_WRITERS,
    cv2,
    first_files,
    imagenet_jpeg,
    make_folder,
    mosaic,
    numpy,
    remove_folder,
)
from folder_jobs import ROTATE, OpenCvPool
from process_rows import Run, Table, time_process

SHORTER, SIDE = 256, 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# OpenCV's filter for shrinking is another.
PACK_LEVELS = 4
DISTINCT_JPEGS = 1024
DISTINCT_PNGS = 32


def scaled(options: argparse.Namespace, files: int) -> int:
    return max(1, round(files * options.scale))


def time_into(options: argparse.Namespace, words: str, source: Path, output: Path) -> Run:
    """The median run into a file, or without an extension into a folder. The last run's output stays."""
    runs = []
    for _ in range(options.runs):
        remove(output)
        runs.append(time_process([options.warpix, *words.split(), "-q", str(source), "-o", str(output)]))
    return sorted(runs)[len(runs) // 2]


def remove(output: Path) -> None:
    if output.suffix:
        output.unlink(missing_ok=True)
    else:
        remove_folder(output)


@functools.cache
def array_and_tables(path: Path) -> tuple[Any, list[Any]]:
    levels = numpy.arange(256, dtype="f4") / 255
    return numpy.load(path, "r+"), [(levels - m) / d for m, d in zip(MEAN, DEVIATION, strict=True)]


def pack_file(output: Path, entry: tuple[int, str]) -> None:
    """Each process normalises by table, straight into the mapped array."""
    array, tables = array_and_tables(output)
    index, path = entry
    image = cv2.imread(path)
    width, height = (SHORTER * side // min(image.shape[:2]) for side in image.shape[1::-1])
    image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    left, top = round((width - SIDE) / 2), round((height - SIDE) / 2)
    planes = cv2.split(image[top : top + SIDE, left : left + SIDE])
    for plane, table, target in zip(planes[::-1], tables, array[index], strict=True):
        cv2.LUT(plane, table, target)


def peer_seconds_per_entry(folder: Path, output: Path) -> float:
    entries = list(enumerate(str(folder / name) for name in sorted(os.listdir(folder))))
    numpy.lib.format.open_memmap(output, "w+", "f4", (len(entries), 3, SIDE, SIDE))
    one = functools.partial(pack_file, output)
    with OpenCvPool() as peer:
        peer.pool.map(one, entries[:CORES], 1)  # Warms each process up.
        start = time.perf_counter()
        peer.pool.map(one, entries, max(1, len(entries) // (64 * CORES)))
        return (time.perf_counter() - start) / len(entries)


def time_pack(options: argparse.Namespace, table: Table, work: Path) -> None:
    counts = {"gpu": scaled(options, 49152), "cpu": scaled(options, 512 * CORES)}
    most = max(counts[kind] for kind in table.devices)
    folder = make_folder(work / "all", imagenet_jpeg, "jpg", most, DISTINCT_JPEGS)
    ours, theirs = work / "ours.npy", work / "theirs.npy"
    peer_seconds = peer_seconds_per_entry(first_files(folder, counts["cpu"]), theirs)
    expected = numpy.array(numpy.load(theirs, "r")[0])
    theirs.unlink()
    mean, deviation = (",".join(map(str, values)) for values in (MEAN, DEVIATION))
    words = f"resize --shorter {SHORTER} then crop --size {SIDE}x{SIDE}"
    words += f" then pack --layout nchw --mean {mean} --std {deviation}"
    for kind, device in table.devices.items():
        files = counts[kind]
        run = time_into(options, f"{words} --device {device}", first_files(folder, files), ours)
        levels = abs(numpy.load(ours, "r")[0] - expected).mean() * max(DEVIATION) * 255
        if levels > PACK_LEVELS:
            sys.exit(f"the first entry from {OpenCvPool.name} is {levels:.1f} levels from ours on average")
        name = f"{kind} folder ImageNet-sized jpg to one NCHW array"
        table.add(name, run, OpenCvPool.name, peer_seconds * files, files=files)


def time_tar(options: argparse.Namespace, table: Table, work: Path) -> None:
    counts = {"gpu": scaled(options, 32768), "cpu": scaled(options, 512 * CORES)}
    most = max(counts[kind] for kind in table.devices)
    folder = make_folder(work / "all", imagenet_jpeg, "jpg", most, DISTINCT_JPEGS)
    shard, results, result_shard = work / "in.tar", work / "results", work / "results.tar"
    for kind, device in table.devices.items():
        files = counts[kind]
        part = first_files(folder, files)
        subprocess.run(
            ["tar", "--hard-dereference", "--sort=name", "-cf", shard, "-C", part, "."], check=True
        )
        words = f"resize --width {SIDE} --device {device}"
        folder_run = time_into(options, words, part, results)
        run = time_into(options, words, shard, result_shard)
        with tarfile.open(result_shard) as archive:
            first = next(iter(archive))
            contents = archive.extractfile(first)
            if contents is None or contents.read() != (results / first.name).read_bytes():
                sys.exit(f"{first.name} differs between the archive and the folder")
        name = f"{kind} folder resize, ImageNet-sized jpg, tar to tar"
        table.add(name, run, "folder to folder", folder_run.seconds, files=files)


def photograph(seed: int) -> Any:
    return mosaic(random.Random(seed), 1920, 1080)


def flat_mask(seed: int) -> Any:
    chance = random.Random(seed)
    mask = numpy.zeros((1080, 1920), "u1")
    for _ in range(20):
        centre = chance.randrange(1920), chance.randrange(1080)
        axes = chance.randint(20, 300), chance.randint(20, 300)
        cv2.ellipse(mask, centre, axes, chance.randrange(180), 0, 360, chance.randint(1, 20), cv2.FILLED)
    return mask


def png_file(pictures: str, writer: str, warpix: str, seed: int) -> bytes:
    image = flat_mask(seed) if pictures == "masks" else photograph(seed)
    if writer in PNG_WRITERS:
        return PNG_WRITERS[writer](image)
    command = [warpix, "convert", "-q", "-j", "1", "--device", "cpu", "-f", "png"]
    return subprocess.check_output(command, input=PNG_WRITERS["OpenCV"](image))


def time_writers(options: argparse.Namespace, table: Table, work: Path) -> None:
    """Without a GPU, `auto` is the CPU too."""
    kind = "gpu" if "gpu" in table.devices else "cpu"
    for pictures, count, flags in (("photographs", 512, ""), ("masks", 2048, "--mask")):
        files = scaled(options, count)
        for writer in (*PNG_WRITERS, "warpix"):
            make = functools.partial(png_file, pictures, writer, options.warpix)
            folder = make_folder(work / "inputs", make, "png", files, DISTINCT_PNGS)
            auto, cpu = (
                time_into(options, f"{ROTATE} {flags} --device {device}", folder, work / "ours")
                for device in ("auto", "cpu")
            )
            table.add(
                f"{kind} folder rotate, png {pictures} from {writer}",
                auto,
                "--device cpu",
                cpu.seconds,
                files=files,
            )
            remove_folder(folder)
