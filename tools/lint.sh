#!/usr/bin/env bash
# Runs every linter, and fails if any of them objects. `make lint` prepares the
# build folder and the virtual environment that this needs.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

folders=(compiler dialect examples include python runtime test tools)
status=0

check() {
  echo "lint: $1"
  "$@" || status=1
}

mapfile -t cxx < <(find "${folders[@]}" -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu')
# By name, since the build also compiles nanobind's sources.
mapfile -t sources < <(find "${folders[@]}" -name '*.cpp')
PATH=$PWD/build/venv/bin:$PATH

check clang-format-22 --dry-run --Werror "${cxx[@]}"
check ruff format --check "${folders[@]}"
check ruff check "${folders[@]}"
check mypy
check run-clang-tidy-22 -p build -j "$(nproc)" -quiet "${sources[@]}"
exit $status
