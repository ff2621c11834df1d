#!/usr/bin/env bash
# Builds warpix, runs it on the samples, and leaves the results in out/demo.
set -euo pipefail
cd "$(dirname "$0")/.."
if [ -e build/CMakeCache.txt ]; then
  WARPIX_PRESET=release scripts/build.sh
else
  echo "Making a quick build of warpix for this machine. It takes two or three minutes on two cores."
  WARPIX_PRESET=quick scripts/build.sh
  install -D build-quick/warpix build/warpix
fi
out=out/demo scene=data/samples/scene.png view=data/samples/view.jpg

show() {
  printf '\n$ warpix %s\n' "$*"
  build/warpix "$@"
}
show info
show rotate -a 17 data/samples -o $out/rotated/
show transform -m 1,0.2,0,0,1,0,0.001,0.0005,1 --canvas fit --fill 255 $scene -o $out/perspective.png
show sobel --range auto $scene -o $out/edges.png
show corners --max 200 --radius 3 $scene -o $out/corners.csv --draw $out/corners.png
show homography -r $scene $view --draw $out/matches.png
show align -r $scene $view -o $out/aligned.png
show compare $scene $out/aligned.png --min-psnr 10 --json
printf '\nThe results are in %s\n' "$PWD/$out"
[ -e build/CMakeCache.txt ] || echo "For full speed, or to run it on other machines, build again with scripts/build.sh."
