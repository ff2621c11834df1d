#!/usr/bin/env bash
# Runs every command on the samples, with `warpix` from the PATH. The tests compare the results with goldens/.
# To accept a deliberate change:
#   data/goldens.sh out/actual && warpix compare data/goldens out/actual --update
set -euo pipefail
samples=$(cd "$(dirname "$0")/samples" && pwd)
mkdir -p "${1:?usage: data/goldens.sh FOLDER}"
cd "$1"
scene=$samples/scene.png view=$samples/view.jpg badge=$samples/badge.png grey=$samples/grey16.png

warpix rotate -q -a 17 "$badge" "$grey" -o rotate/ --json >rotate.json
warpix rotate -q -a -40 --canvas inner --interp cubic --background 255 "$badge" -o rotate/inner.png
warpix transform -q -m 0.3,0.05,0,0,0.3,0,0,0.002,1 --size 96x64 --antialias --border reflect "$scene" -o perspective.png
warpix transform -q --quad 62,31,350,48,371,280,35,262 --size 64x48 "$scene" -o quad.png
warpix undistort -q --camera "${scene%/*}/../camera.yml" --canvas fit --interp cubic "$scene" "then" resize --width 64 -o undistort.png --json >undistort.json
warpix transform -q --flip h --shear 20 --interp nearest --border wrap "$grey" -o shear.png
warpix resize -q --width 45 --interp lanczos "$badge" "$scene" -o resize/ --json >resize.json
warpix crop -q --box -8,20,48,32 --border reflect "$grey" -o crop.png
warpix convert -q --depth 8 "$grey" -o convert.png
warpix resize -q --size 40x40 --fit pad --fill 114 "$scene" -o letterbox.png --json >letterbox.json
warpix crop -q --area 0.08:1 --copies 3 --seed 7 "$scene" "then" transform --flip h:0.5 "then" resize --size 8x8 \
  -o crops/ --json >crops.json
warpix pack -q --mean 0.5 --std 0.25 crops/ -o pack.npy --json >pack.json
warpix tile -q --size 40x24 --overlap 8 letterbox.png "then" convolve --box 5 -o tiles/ --json >tiles.json
warpix untile -q --each tiles.json tiles/ -o untile.png

warpix convolve -q --gaussian 1.5 resize/scene.png -o blur.png
warpix convolve -q --kernel '0,-1,0;-1,5,-1;0,-1,0' resize/scene.png -o sharpen.png
for op in mean max min median sigma-clip focus exposure; do
  warpix stack -q --op $op blur.png sharpen.png resize/scene.png -o stack/$op.png
done
warpix stats -q --histogram blur.png crop.png -o stats.json

warpix adjust -q --range 2%:98% --contrast 0.8:1.2 --saturation 1.5 --gamma 1.8 blur.png "$grey" -o adjust/ --json >adjust.json
warpix adjust -q --colormap coolwarm crop.png -o coolwarm.png
warpix threshold -q --otsu "$badge" -o otsu.png --json >otsu.json
warpix threshold -q --sauvola 15 "$grey" -o sauvola.png
warpix convolve -q --median 5 sharpen.png | warpix combine -q --op difference --with blur.png -o combine.png
warpix canny -q --low 40 --high 120 "$scene" -o canny.png
warpix integral -q crops/scene_0.png -o integral.npy

warpix sobel -q --range auto "$badge" -o sobel.png
warpix gradient -q --component x "$grey" -o gradient.npy
warpix magnitude -q --range 0:64 "$badge" -o magnitude.png

for method in harris shi-tomasi fast; do
  warpix corners -q --method $method --max 30 --subpixel "$scene" -o corners-$method.csv
done
for method in sift orb; do
  warpix features -q --method $method --max 30 "$scene" -o features-$method.npz
done
warpix match -q -r features-sift.npz "$view" -o match.csv
warpix features -q --contrast 0.01 --max 30 -f colmap "$scene" "$view" -o keys/
warpix match -q --pairs all keys/ -o pairs.csv
warpix homography -q -r "$scene" "$view" -o homography.json
warpix align -q -r "$scene" "$view" | warpix transform -q --shift 0,0 --size 64x48 -o align.png
warpix stitch -q "$scene" "$view" | warpix resize -q --width 64 -o stitch.png
warpix compare -q "$grey" shear.png --min-psnr 1 --json >compare.json

labelled=$samples/../labelled
warpix rotate -q -a 5 "$badge" "then" sobel --range auto "then" transform --scale 0.7 --canvas fit -o chain.png
warpix rotate -q -a 5 "$scene" "then" corners --max 20 -o chain.csv
warpix transform -q --shift -20,0 --size 90x80 "$labelled/images/dock.jpg" "then" transform -a -40:40 --scale 0.5:0.7 \
  --copies 2 --size 64x64 -o augment/images/ --json >augment.json
warpix transform -q --each augment.json --mask "$labelled/masks/dock.png" -o augment/masks/
warpix labels -q --each augment.json "$labelled/boxes/dock.txt" "$labelled/points/dock.csv" -o augment/labels/
