#!/usr/bin/env bash
# Times `warpix compare` beside ImageMagick's `compare` under GNU parallel, on differing 1080p PNG pairs.
#   apps/bench/compare_folders.sh WARPIX PHOTO_FOLDER [PAIRS]
# ImageMagick writes the inputs, so they are ordinary libpng files. Both sides count the differing pixels,
# on the CPU, and must agree. It prints rows as `warpix-bench --json` does, of CPU time: user plus system.
set -euo pipefail
usage="usage: $0 WARPIX PHOTO_FOLDER [PAIRS]"
warpix=$(realpath "${1:?$usage}")
photos=("$(realpath "${2:?$usage}")"/*)
pairs=${3:-200}
distinct=4
jobs=$(nproc)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir golden actual

# Mosaics of photographs at their own scale, since enlarged ones would be too easy to compress.
for ((i = 0; i < pairs; ++i)); do
  if ((i < distinct)); then
    tiles=()
    for ((tile = 0; tile < 12; ++tile)); do tiles+=("${photos[(i + tile) % ${#photos[@]}]}"); done
    convert "${tiles[@]}" -strip -gravity center -extent 480x360 miff:- |
      montage - -tile 4x3 -geometry +0+0 "PNG24:golden/$i.png"
    convert "golden/$i.png" -gamma 1.02 -strip "PNG24:actual/$i.png"
  else
    for side in golden actual; do ln "$side/$((i % distinct)).png" "$side/$i.png"; done
  fi
done

# Prints the CPU seconds of a command, whose output goes to the file that is named first.
measure() {
  local output=$1 TIMEFORMAT='%U %S'
  shift
  { time "$@" >"$output" 2>&1 || true; } 2>&1 | awk '{ print $1 + $2 }'
}

# One thread for each process suits ImageMagick best when there is a process for each core.
export MAGICK_THREAD_LIMIT=1
peer=$(measure peer.txt parallel -j "$jobs" --tag compare -metric AE -precision 10 'golden/{/}' '{}' null: ::: actual/*)
plain=$(measure warpix.txt "$warpix" compare golden actual --device cpu -j "$jobs" -q)
records=$(measure records.txt "$warpix" compare golden actual --device cpu -j "$jobs" -q --json)

diff <(grep -oE '[0-9]+\.png\s+[0-9]+' <(sed 's|actual/| |g' peer.txt) | awk '{ print $1 ":", $2 }' | sort) \
  <(cut -d' ' -f1,2 warpix.txt | sort)
[ "$(grep -c '"differs"' records.txt)" = "$pairs" ]

row() {
  awk -v name="cpu process $1, $pairs pairs, CPU time" -v ours="$2" -v theirs="$peer" \
    -v peer="$(compare -version | awk 'NR == 1 { print $2, $3 }')" \
    -v device="$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo), $jobs threads" 'BEGIN {
      printf "{\"name\":\"%s\",\"ratio\":%.4g,\"seconds\":%s,", name, theirs / ours, ours
      printf "\"peer\":\"%s\",\"peer_seconds\":%s,\"device\":\"%s\"}\n", peer, theirs, device }'
}
row compare "$plain"
row "compare --json" "$records"
