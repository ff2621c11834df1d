"""What the scripts that time peers share."""

import ctypes
import importlib
import sys
from typing import Any


def require(package: str) -> Any:
    """Imports a package, or ends the script with one line that says it is missing."""
    try:
        return importlib.import_module(package)
    except ImportError:
        sys.exit(f"{sys.executable} has no {package}")


def reuse_memory() -> None:
    """Has malloc keep large blocks, so that a peer, like warpix, does not fault in fresh pages for each image."""
    trim_threshold, mmap_max = -1, -4
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(trim_threshold, 1 << 30)
    mallopt(mmap_max, 0)
