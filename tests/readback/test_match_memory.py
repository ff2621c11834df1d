"""The results of `match` count in --memory."""

import os
import sys

import numpy as np

PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def test_inputs_with_many_matches_take_turns(sh):
    random = np.random.default_rng(1)
    np.save("reference.npy", random.integers(0, 256, (200, 4), np.uint8))
    os.mkdir("in")
    for number in range(8):
        np.save(f"in/{number}.npy", random.integers(0, 256, (4000, 4), np.uint8))

    def peak(memory):
        command = f"warpix match -r reference.npy in -k 200 --metric sad -j 8 --device cpu --memory {memory}"
        return int(sh(f"{sys.executable} -c '{PEAK_OF_CHILD}' {command}").stdout)

    assert peak("64M") < 0.8 * peak("8G")
