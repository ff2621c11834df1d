"""Timing a whole process, and printing rows as warpix-bench does."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child inherits its parent's peak memory, so a bare interpreter starts the program.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int


def time_process(command: list[str]) -> Run:
    output = subprocess.check_output([sys.executable, "-S", "-I", "-c", LAUNCHER, *command], text=True)
    seconds, peak = output.split()
    return Run(float(seconds), int(peak))


class Table:
    def __init__(self, warpix: str, only: str | None, as_json: bool) -> None:
        self.as_json = as_json
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        self.hardware = {"cpu": f"{model[1] if model else 'unknown'}, {len(os.sched_getaffinity(0))} threads"}
        if gpus := json.loads(subprocess.check_output([warpix, "info", "--json"]))["gpus"]:
            self.hardware["gpu"] = gpus[0]["name"]
        # warpix's --device for each kind of row.
        self.devices = {
            kind: device
            for kind, device in (("gpu", "auto"), ("cpu", "cpu"))
            if kind in self.hardware and only in (None, kind)
        }

    def add(self, name: str, run: Run, peer: str, peer_seconds: float, **more: int) -> None:
        ratio = peer_seconds / run.seconds
        if self.as_json:
            numbers = {"ratio": ratio, "seconds": run.seconds, "peer_seconds": peer_seconds}
            rounded = {key: float(f"{value:.4g}") for key, value in numbers.items()}
            row = {"name": name, **rounded, "peer": peer, "peak_bytes": run.peak_bytes, **more}
            line = json.dumps(row | {"device": self.hardware[name[:3]]}, separators=(",", ":"))
        else:
            line = f"{name:56} {run.seconds:8.3f} s {run.peak_bytes / 1e6:6.0f} MB  {peer:24}"
            line += f" {peer_seconds:8.3f} s {ratio:7.2f}x"
            if files := more.get("files"):
                line += f"  {files / run.seconds:,.0f} and {files / peer_seconds:,.0f} files/s"
        print(line, flush=True)

    def add_growth(self, name: str, run: Run, tenth: Run) -> None:
        self.add(name, run, "a tenth of the size", tenth.seconds, peer_peak_bytes=tenth.peak_bytes)
