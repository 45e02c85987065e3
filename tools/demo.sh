#!/usr/bin/env bash
# Compiles the unscale-and-check example, and runs it on the GPU if there is
# one, else on the CPU. `make demo` builds what this needs.
set -euo pipefail
cd "$(dirname "$0")/.."

kernel=examples/unscale.mlir
folder=build/demo

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show cat $kernel
show python3 examples/make_gradients.py $folder
show build/bin/tally compile $kernel --target sm_90 --emit ptx -o $folder/unscale.ptx
show wc --lines --bytes $folder/unscale.ptx
for gradients in clean overflowed; do
  show build/bin/tally run $kernel $folder/$gradients.npy inv_scale=0.0009765625
done
