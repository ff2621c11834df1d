#!/usr/bin/env bash
# Runs the formatters and linters on the whole tree. Any finding is an error.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build lint
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.cpp' '*.hpp' '*.inl' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror
files '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck

python=build-lint/python
[ -x $python/bin/mypy ] || { /usr/bin/python3 -m venv $python && $python/bin/pip install -q ruff==0.17.8 mypy==2.5.0; }
files '*.py' | xargs -0 $python/bin/ruff check --quiet
files '*.py' | xargs -0 $python/bin/ruff format --quiet --check
files '*.py' ':!tests/' | xargs -0 $python/bin/mypy --no-error-summary

# Most of clang-tidy's time goes to library headers, so it reads the unity build's files: all sources, a few
# times faster. It cannot parse CUDA 13; nvcc checks the .cu files with warnings as errors, and the formulas
# that they share with the CPU are read here.
cmake --preset release -B build-lint --log-level WARNING -DWARPIX_LINT=ON >/dev/null
sed -n 's/^ *"file": "\(.*\.c[px][px]\)",\?$/\1/p' build-lint/compile_commands.json |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-14 -p build-lint --quiet --extra-arg=-w \
    2> >(grep -v ' warnings\? generated\.$' >&2)
echo "The linters found nothing."
