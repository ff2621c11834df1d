#!/usr/bin/env bash
# Installs a build, moves it, and builds and runs the example against it: install.sh BUILD_DIR
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
fail() { echo "$*" >&2 && exit 1; }

cmake --install "$build" --prefix "$work/staged" >/dev/null
mv staged prefix
for file in man/man1/warpix.1 bash-completion/completions/warpix zsh/site-functions/_warpix \
  fish/vendor_completions.d/warpix.fish doc/warpix/{README.md,LICENSE,NOTICE,docs/commands.md}; do
  [ -s "prefix/share/$file" ] || fail "share/$file is missing or empty"
done
! nm -DC --defined-only "$(find prefix -name libwarpix.so)" | grep -v 'warpix::v1::' ||
  fail "The library exports those symbols besides its API."
! grep -rhE '^#include <.*[./]' prefix/include || fail "A public header includes those, which are not standard."

cmake -S prefix/share/doc/warpix/examples/align -B example -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_FLAGS='-Wall -Wextra -Wpedantic -Werror' -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON
cmake --build example
# The example asks for the oldest version, whose programs also still find their library.
grep -q 'find_package(warpix 0.1 ' prefix/share/doc/warpix/examples/align/CMakeLists.txt
[ -n "$(find prefix -name libwarpix.so.0.1)" ] || fail "libwarpix.so.0.1 is missing"
samples=prefix/share/warpix/samples
example/align $samples/scene.png $samples/view.jpg library.png
prefix/bin/warpix align -r $samples/scene.png $samples/view.jpg -o program.png
cmp library.png program.png

# An exception crosses the library's boundary with its type.
[[ $(example/align absent.png b c 2>&1) == "absent.png: "* ]] || fail "A missing file was not reported."
