#!/usr/bin/env bash
# Times three-step chains beside the same steps through PNG files, and checks that both write the same bytes.
#   apps/bench/chain.sh WARPIX PHOTO_FOLDER [ROUNDS]
# WARPIX_DEVICE chooses the device. Each figure is the least of ROUNDS runs (default 3).
set -euo pipefail
usage="usage: $0 WARPIX PHOTO_FOLDER [ROUNDS]"
warpix=${1:?$usage} photos=${2:?$usage} rounds=${3:-3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Both take the words of the first step.
chain() {
  "$warpix" "$@" -q "$photos" "then" rotate -a 5 "then" sobel -f png -o "$work/chain/"
}

files() {
  "$warpix" "$@" -q "$photos" -f png -o "$work/first/" &&
    "$warpix" rotate -q -a 5 "$work/first" -o "$work/second/" &&
    "$warpix" sobel -q "$work/second" -o "$work/files/"
}

measure() {
  local TIMEFORMAT='%R %U %S' round way
  rm -f "$work"/*.times
  for ((round = 0; round < rounds; ++round)); do
    rm -rf "$work"/{chain,first,second,files}
    for way in files chain; do { time $way "$@" 2>&3; } 3>&2 2>>"$work/$way.times"; done
  done
  diff -r "$work/chain" "$work/files"
  echo "$* then rotate -a 5 then sobel: $(find "$work/chain" -type f | wc -l) photos, equal bytes"
  awk '
    FNR == 1 { way++ }
    FNR == 1 || $1 < wall[way] { wall[way] = $1 }
    FNR == 1 || $2 + $3 < cpu[way] { cpu[way] = $2 + $3 }
    END {
      for (i = 1; i <= 2; ++i)
        printf "  %-10s wall %7.3f s %5.2fx   user+system %7.3f s %5.2fx\n", i == 1 ? "PNG files" : "chain",
               wall[i], wall[1] / wall[i], cpu[i], cpu[1] / cpu[i]
    }' "$work/files.times" "$work/chain.times"
}

echo "device ${WARPIX_DEVICE:-auto}, $(nproc) cores"
measure resize --width 640
measure convolve --gaussian 1
