#!/usr/bin/env bash
# Packs the built programs into build/tally-gpu.tar.xz, for a GPU machine that
# has no LLVM. There:  tar xf tally-gpu.tar.xz && tally-gpu/run.sh
#
# Usage: tools/gpu/pack.sh [PYTHON]
#
# PYTHON must have the minor version of that machine's python3, and its headers.
# It needs no packages. The default is that of the tests.
set -euo pipefail
checkout=$(dirname "$0")/../..
python=$("${1:-$checkout/build/venv/bin/python}" -c 'import sys; print(sys.executable)')
cd "$checkout"

readonly archive=build/tally-gpu.tar.xz
readonly most_bytes=45000000
# What the smallest Ubuntu 24.04 has, and what the archive brings.
readonly libraries='ld-linux-x86-64|lib(c|m|gcc_s|stdc\+\+|z|zstd|tally[^.]*)'

fail() {
  echo "pack.sh: $*" >&2
  exit 1
}

rm -f "$archive"
# Always the same folder, so that the Python module is not compiled anew.
staging=$PWD/build/gpu
root=$staging/tally-gpu
rm -rf "$root"

# The installed package, which the examples build against, and the test programs.
cmake --install build --prefix "$root" --strip >/dev/null ||
  fail "cannot install; run 'make build'"
rm "$root/bin/tally-opt"
for program in build/bin/tally-{bench,conformance,*-tests}; do
  [[ $program != *-mpi-* ]] || continue
  [[ -f $program ]] || fail "$program is missing; run 'make build'"
  strip -o "$root/${program#build/}" "$program"
done

# The Python package as a wheel has it, but with links to the files above.
module=$staging/module-$("$python" -c 'import sys; print(sys.implementation.cache_tag)')
CC=clang-22 CXX=clang++-22 cmake -S python/wheel -B "$module" -G Ninja --log-level=WARNING \
  -DCMAKE_BUILD_TYPE=Release -DTally_ROOT="$root" -DPython_EXECUTABLE="$python" \
  -Dnanobind_DIR="$(build/venv/bin/python -m nanobind --cmake_dir)"
cmake --build "$module"
mkdir "$root/python"
cp -r python/tally "$root/python"
cp "$module"/python/tally/_native.*.so "$root/python/tally"
ln -s ../../bin ../../lib "$root/python/tally"

for binary in "$root"/{bin/*,lib/*.so,python/tally/*.so}; do
  foreign=$(objdump -p "$binary" | awk '$1 == "NEEDED" { print $2 }' |
    grep -Ev "^($libraries)\.so" || true)
  [[ -z $foreign ]] ||
    fail "${binary##*/} needs $foreign, which may be missing there"
done
cp -r --parents README.md docs examples pyproject.toml test/python test/real/*.py \
  tools/bench/*.py "$root"
cp tools/gpu/run.sh "$root"

tar -C "$staging" --exclude=__pycache__ -cf - tally-gpu | xz -1 --threads=0 >"$staging/archive"
bytes=$(stat -c %s "$staging/archive")
((bytes < most_bytes)) || fail "$bytes bytes is not under $most_bytes"
mv "$staging/archive" "$archive"
echo "$archive: $bytes bytes"
