#!/usr/bin/env bash
# Makes docs/results.jpg from the samples, with `warpix` from the PATH. ImageMagick only lays the results out.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/scripts/packages.sh" picture
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
scene=$root/data/samples/scene.png view=$root/data/samples/view.jpg

warpix rotate -q -a 17 --fill 255 "$scene" -o rotated.png
warpix sobel -q --range 0:600 "$scene" -o edges.png
warpix corners -q --max 250 --radius 5 "$scene" -o corners.csv --draw corners.png
warpix match -q --ratio 0.11 -r "$scene" "$view" -o matches.csv --draw matches.png
warpix align -q --fill 255 -r "$scene" "$view" -o aligned.png

# panel FILE SIZE CAPTION
panel() {
  convert "$1" -resize "$2>" -background white -gravity center -extent "$2" -gravity south -splice 0x34 \
    -font DejaVu-Sans-Mono -pointsize 18 -fill '#222' -annotate +0+7 "$3" -bordercolor white -border 6 miff:-
}
{
  { panel rotated.png 400x300 'rotate -a 17' && panel edges.png 400x300 sobel &&
    panel corners.png 400x300 corners; } | convert - +append miff:-
  { panel matches.png 812x300 'match -r scene.png view.jpg' &&
    panel aligned.png 400x300 'align -r scene.png view.jpg'; } | convert - +append miff:-
} | convert - -append -strip -quality 72 "$root/docs/results.jpg"
