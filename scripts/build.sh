#!/usr/bin/env bash
# Builds build/warpix, with CUDA where nvcc is found, after installing the packages that are missing.
#   scripts/build.sh [TARGET...]     "all" adds the tests and the benchmark
# WARPIX_PRESET names another preset of CMakePresets.json. CUDAARCHS names the GPUs of a new build.
set -euo pipefail
cd "$(dirname "$0")/.."
preset=${WARPIX_PRESET:-release}

if [ "$preset" = quick ]; then scripts/packages.sh program; else scripts/packages.sh build; fi
cmake --preset "$preset" --log-level WARNING -DWARPIX_WERROR="${CI:-OFF}" >/dev/null
cmake --build --preset "$preset" --parallel "$(nproc)" --target "${@:-warpix}"
