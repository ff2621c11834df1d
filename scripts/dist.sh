#!/usr/bin/env bash
# Builds the .deb and the .tar.gz, and leaves them in out/dist.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh dist
WARPIX_PRESET=package scripts/build.sh installable
cpack --config build-package/CPackConfig.cmake -B out/dist
rm -r out/dist/_CPack_Packages
