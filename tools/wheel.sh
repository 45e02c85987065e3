#!/usr/bin/env bash
# Makes a wheel around the library that `make build` has built, so that only the
# Python module is compiled.
#
# Usage: tools/wheel.sh PYTHON FOLDER
set -euo pipefail

if (($# != 2)); then
  echo "usage: tools/wheel.sh PYTHON FOLDER" >&2
  exit 2
fi
root=$(realpath "$(dirname "$0")/..")
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

cmake --install "$root/build" --prefix "$prefix" --strip >/dev/null
"$1" -m pip wheel --no-deps --wheel-dir "$2" \
  --config-settings cmake.define.Tally_ROOT="$prefix" "$root"
