#!/usr/bin/env bash
# Runs tests/readback, which reads warpix's results with its users' tools. Further arguments go to pytest.
#   tests/project/readback.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath "$1")
tests=$(realpath "$(dirname "$0")/../readback")
python=$build/python
if ! cmp -s "$tests/requirements.txt" "$python/requirements.txt"; then
  /usr/bin/python3 -m venv "$python"
  "$python/bin/pip" install -q -r "$tests/requirements.txt"
  cp "$tests/requirements.txt" "$python/"
fi
PATH=$build:$PATH PYTHONDONTWRITEBYTECODE=1 exec "$python/bin/python" -m pytest -q -p no:cacheprovider "$tests" "${@:2}"
