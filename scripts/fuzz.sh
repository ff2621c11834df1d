#!/usr/bin/env bash
# Fuzzes the parsers under ASan and UBSan, one target after another.
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]     default: 600 seconds for each tests/fuzz/TARGET_fuzz.cpp
# What a target has learnt, its log and any input that made it fail stay in build-fuzz/TARGET/.
set -euo pipefail

cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
if [ ${#targets[@]} -eq 0 ]; then
  for source in tests/fuzz/*_fuzz.cpp; do targets+=("$(basename "$source" _fuzz.cpp)"); done
fi

scripts/packages.sh build fuzz
cmake -S tests/fuzz -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-14 --log-level=WARNING
cmake --build build-fuzz --target "${targets[@]/%/_fuzz}"

status=0
for target in "${targets[@]}"; do
  folder=build-fuzz/$target
  mkdir -p "$folder/corpus"
  seeds=(data/formats)
  [ ! -d "tests/fuzz/seeds/$target" ] || seeds+=("tests/fuzz/seeds/$target")
  if "build-fuzz/${target}_fuzz" -max_total_time="$seconds" -max_len=4096 -timeout=60 -malloc_limit_mb=1024 \
    -artifact_prefix="$folder/" "$folder/corpus" "${seeds[@]}" 2>"$folder/log"; then
    echo "$target: $(tail -n 1 "$folder/log")"
  else
    echo "$target: FAILED, see $folder/log"
    status=1
  fi
done
exit $status
