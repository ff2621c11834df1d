#!/usr/bin/env bash
# Builds build/warpix, with CUDA where nvcc is found, after installing the packages that are missing.
#   scripts/build.sh [TARGET...]     "all" adds the tests and the benchmark
# WARPIX_PRESET names another preset of CMakePresets.json. CUDAARCHS narrows a new build to some GPUs.
set -euo pipefail
cd "$(dirname "$0")/.."
preset=${WARPIX_PRESET:-release}

scripts/packages.sh build
cmake --preset "$preset" --log-level WARNING -DWARPIX_WERROR="${CI:-OFF}" >/dev/null
cmake --build --preset "$preset" --parallel "$(nproc)" --target "${@:-warpix}"
