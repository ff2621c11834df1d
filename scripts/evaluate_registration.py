#!/usr/bin/env python3
"""Measures registration on public data sets and on generated scenes (see docs/accuracy.md).

It needs the packages of tests/readback/requirements.txt. Flags that it does not know go to `warpix homography`.
It exits with 1 if a count is below the project's floor.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import accuracy
from accuracy.bench import Bench


def main() -> int:
    modules = {
        part.name: importlib.import_module(f"accuracy.{part.name}")
        for part in pkgutil.iter_modules(accuracy.__path__)
    }
    names = [name for name, module in modules.items() if hasattr(module, "evaluate")]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--warpix", default=str(Path(__file__).resolve().parents[1] / "build/warpix"))
    parser.add_argument("--only", choices=names, action="append", help="run just this part")
    parser.add_argument("--scene-seed", type=int, default=0, help="chooses the scenes; the floors are for 0")
    parser.add_argument("--peers", action="store_true", help="also run other programs, which takes minutes")
    parser.add_argument("--verbose", action="store_true", help="print every error")
    options, flags = parser.parse_known_args()
    passed = True
    for name in options.only or names:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(
                options.warpix,
                options.data,
                Path(folder),
                options.scene_seed,
                options.peers,
                options.verbose,
                flags,
            )
            modules[name].evaluate(bench)
            passed = passed and bench.passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
