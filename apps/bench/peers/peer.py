"""What every peer script needs in order to answer warpix-bench (see python_peer.hpp)."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

MOST_RUNS = 9
ENOUGH_SECONDS = 1.0


def require(package: str) -> Any:
    """Imports a package, or ends the script with one line that says it is missing."""
    try:
        return importlib.import_module(package)
    except ImportError:
        sys.exit(f"{sys.executable} has no {package}")


def read_image() -> Any:
    """The next image on stdin, as a NumPy array of (height, width) or (height, width, channels)."""
    numpy = require("numpy")
    height, width, channels, sample_bytes = map(int, sys.stdin.buffer.readline().split())
    data = bytearray(sys.stdin.buffer.read(height * width * channels * sample_bytes))
    samples = numpy.frombuffer(data, {1: "u1", 2: "u2", 4: "f4"}[sample_bytes])
    return samples.reshape((height, width) if channels == 1 else (height, width, channels))


def report(name: str, work: Callable[[], object]) -> None:
    """Prints the median seconds of `work`, which must wait for its device, after one run to warm up."""
    work()
    runs: list[float] = []
    while len(runs) < 3 or (len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    print(f"{name}\t{statistics.median(runs)}")
