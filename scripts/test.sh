#!/usr/bin/env bash
# Builds everything and runs the tests on each device of this machine. Arguments go to CTest, as in `-R Warp`.
#   WARPIX_TEST_DATA=DIR    public images; the tests that need them are skipped without it
#   WARPIX_REQUIRE_GPU=1    a GPU test that cannot run fails, where it would be skipped
set -euo pipefail
[ -z "${WARPIX_TEST_DATA:-}" ] || WARPIX_TEST_DATA=$(realpath "$WARPIX_TEST_DATA")
cd "$(dirname "$0")/.."

scripts/build.sh all
ctest --preset "${WARPIX_PRESET:-release}" --parallel "$(nproc)" --timeout 600 --no-tests=error "$@"
