#!/usr/bin/env bash
# Writes a folder that runs on another Linux machine: the programs, their libraries and the samples.
#   scripts/bundle.sh DIR [BUILD_DIR]
# It builds for every supported GPU. With BUILD_DIR it takes the programs that are there, and builds nothing.
# libheif and its video codecs are left out for their size, so HEIC and AVIF need the other machine's.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
target=${1:?usage: scripts/bundle.sh DIR [BUILD_DIR]}
build=${2:-$root/build-package}
"$root/scripts/packages.sh" bundle
[ $# -gt 1 ] || WARPIX_PRESET=package "$root/scripts/build.sh" all

mkdir -p "$target/bin" "$target/lib"
cp -r "$root/data" "$target/"
cp -r "$root/apps/bench/peers" "$target/bin/"
for program in "$build"/warpix "$build"/warpix-bench "$build"/warpix-tests; do
  strip -o "$target/bin/${program##*/}" "$program"
  # An RPATH, unlike a RUNPATH, also finds the libraries that libraries need.
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$target/bin/${program##*/}"
  # The C and C++ runtimes come from the other machine, whose GPU driver is built against them.
  ldd "$program" | awk '$2 == "=>" { print $3 }' | grep -vE '/lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so' |
    xargs cp -Lu -t "$target/lib"
done
echo "Bundle in $target ($(du -sm "$target" | cut -f1) MB)"
