#!/usr/bin/env bash
# Packs the built programs into build/tally-gpu.tar.xz, for a GPU machine that
# has no LLVM. There:  tar xf tally-gpu.tar.xz && tally-gpu/run.sh
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly archive=build/tally-gpu.tar.xz
readonly most_bytes=50000000
# What the smallest Ubuntu 24.04 has, and what the archive brings.
readonly libraries='ld-linux-x86-64|lib(c|m|gcc_s|stdc\+\+|z|zstd|tally[^.]*)'

fail() {
  echo "pack.sh: $*" >&2
  exit 1
}

rm -f "$archive"
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
root=$staging/tally-gpu
mkdir -p "$root/test/real"

# The installed package, which the examples build against, and the test programs.
cmake --install build --prefix "$root" --strip >/dev/null ||
  fail "cannot install; run 'make build'"
rm "$root/bin/tally-opt"
for program in build/bin/tally-{bench,conformance,*-tests}; do
  [[ -f $program ]] || fail "$program is missing; run 'make build'"
  strip -o "$root/${program#build/}" "$program"
done

for binary in "$root"/bin/* "$root"/lib/*.so; do
  foreign=$(objdump -p "$binary" | awk '$1 == "NEEDED" { print $2 }' |
    grep -Ev "^($libraries)\.so" || true)
  [[ -z $foreign ]] ||
    fail "${binary##*/} needs $foreign, which may be missing there"
done
cp -r examples tools/bench/gpu_peers.py tools/gpu/run.sh "$root"
cp test/real/*.py "$root/test/real"

tar -C "$staging" -cf - tally-gpu | xz -1 --threads=0 >"$staging/archive"
bytes=$(stat -c %s "$staging/archive")
((bytes < most_bytes)) || fail "$bytes bytes is not under $most_bytes"
mv "$staging/archive" "$archive"
echo "$archive: $bytes bytes"
