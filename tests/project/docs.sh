#!/usr/bin/env bash
# Runs the warpix commands that the README, the docs and --help show: docs.sh FOLDER_OF_WARPIX [PAGE...]
#
# A command is a line of a code block. Each must succeed, on stand-ins for the files that it names and that no
# earlier one has written. After a prompt, `$ `, it must instead print exactly the lines that follow it, and a summary.
set -euo pipefail
PATH=$(realpath "$1"):$PATH
shift
unset WARPIX_DEVICE
root=$(cd "$(dirname "$0")/../.." && pwd)
samples=$root/data/samples
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The other ends of the pipes that the docs show.
ffmpeg() { if [[ " $* " == *" -i - "* ]]; then cat >/dev/null; else copy scene.png && copy view.jpg; fi; }
copy() { warpix rotate -q -a 0 "$samples/$1" "${@:2}"; }
export -f ffmpeg copy
export samples

provide() {
  mkdir -p "$(dirname "$1")"
  case $1 in
    *golden/ | actual/) copy scene.png -o "$1scene.png" ;;
    expected/) copy badge.png -o "$1gone.png" && copy scene.png -o "$1moved.png" && copy scene.png -o "$1turned.png" ;;
    rendered/) warpix transform -q --shift 0.01,0 "$samples/scene.png" -o "$1moved.png" &&
      warpix rotate -q -a 90 "$samples/scene.png" -o "$1turned.png" ;;
    labels/) mkdir -p "$1" && echo '0 0.5 0.5 0.2 0.2' >"${1}0.txt" ;;
    predictions/) mkdir -p "$1" && echo '0 0.5 0.5 0.2 0.2 0.9' >"${1}0_3.txt" ;;
    night/) copy scene.png -o "${1}0.tif" && warpix transform -q --shift 5,3 "${1}0.tif" -o "${1}1.tif" ;;
    skewed/) printf 'P5 1 3 255 \0\377\377' | warpix transform -q --scale 3 -a 2 --border wrap --size 200x200 -o "${1}0.png" ;;
    grid/) warpix tile -q --size 250x200 --overlap 100 "$samples/scene.png" -o "$1" ;;
    features/) warpix features -q "$samples/view.jpg" -o "$1" ;;
    */) copy scene.png -o "${1}0.jpg" && copy view.jpg -o "${1}1.jpg" ;;
    *16.*) copy grey16.png -o "$1" ;;
    ct.tif | stack.tif) copy badge.png -f npy | warpix magnitude -q --volume -o "$1" ;;
    camera.yml) cp "$root/data/camera.yml" . ;;
    flow.npy) warpix gradient -q "$samples/grey16.png" -o "$1" ;;
    *.npy) copy grey16.png --depth 8 -o "$1" ;;
    *.npz) warpix features -q "$samples/scene.png" -o "$1" ;;
    pairs.csv) warpix match -q -r "$samples/scene.png" "$samples/view.jpg" -o "$1" ;;
    right.* | photo.*) copy view.jpg -o "$1" ;;
    *.png | *.jpg | *.tif | *.webp) copy scene.png -o "$1" ;;
  esac
}

provide_inputs() {
  local word previous='' words
  read -ra words <<<"$1"
  for word in "${words[@]}"; do
    if [[ $1 != *"-o $word"* && ! $previous =~ ^(--draw|--diff|--html|--junit|\>)$ && $word =~ ^[a-z][a-z0-9_/.-]*(/|\.[a-z]+)$ ]]; then
      [[ $word != */*.* || -e $word ]] || provide "${word%/*}/"
      [ -e "$word" ] || provide "$word"
    fi
    previous=$word
  done
}

# Prints each command of a page, then the output that is shown for it; each ends with a NUL.
commands_of() {
  awk '
    function flush() { if (command != "") printf "%s%c%s%c", command, 0, shown, 0; command = shown = "" }
    /^```/ { fenced = !fenced; flush(); next }
    !fenced && !/^    / { flush(); next }
    { sub(/^ *(- )?/, "") }
    command ~ /\\$/ { command = substr(command, 1, length(command) - 1) $0; next }
    /^(\$ )?warpix [a-z-]|[|(;] ?warpix [a-z]/ { flush(); command = $0; next }
    command ~ /^\$ / { shown = shown $0 "\n" }
    END { flush() }' "$1"
}

if ! warpix manual --markdown | diff "$root/docs/commands.md" -; then
  echo "That page is out of date: warpix manual --markdown >docs/commands.md" && exit 1
fi

# The anchors that GitHub gives a page's headings.
anchors_of() { sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

for page in "$root/README.md" "$root"/docs/*.md; do
  while IFS='#' read -r file anchor; do
    target=${page%/*}/${file:-${page##*/}}
    [[ -e $target && (-z $anchor || $'\n'$(anchors_of "$target")$'\n' == *$'\n'$anchor$'\n'*) ]] ||
      { echo "$page links to $file${anchor:+#$anchor}, which is not there" && exit 1; }
  done < <(grep -oE '\]\([^): ]+\)' "$page" | sed -E 's/^..|.$//g')
done

count=0 failed=0
[ $# -gt 0 ] || set -- "$root/README.md" "$root"/docs/*.md
for page in "$@"; do
  # These tell one long story each, and have tests of their own.
  [[ $page != */datasets.md && $page != */augmentation.md && $page != */sharding.md ]] || continue
  while IFS= read -r -d '' command && IFS= read -r -d '' shown; do
    count=$((count + 1))
    mkdir -p "$work/${page##*/}" && cd "$work/${page##*/}"
    provide_inputs "$command"
    status=0
    bash -o pipefail -c "${command#\$ }" </dev/null >"$work/output" 2>&1 || status=$?
    if [[ $command == '$ '* ]]; then
      diff <(printf %s "$shown") <(grep -v '/s, [a-z:0-9]*)$' "$work/output") >"$work/difference" && continue
      mv "$work/difference" "$work/output"
    elif [ $status = 0 ]; then
      continue
    fi
    failed=$((failed + 1))
    printf '%s: %s\n  exit code %s\n' "${page#"$root"/}" "$command" $status
    tail -c 600 "$work/output" | cat -v
  done < <(commands_of "$(cd "$root" && realpath "$page")")
done
echo "$failed of $count commands failed"
[[ $failed == 0 && $count != 0 ]]
