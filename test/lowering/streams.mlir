// DEFINE: %{schedule} =
// DEFINE: %{lower} = sed 's/SCHEDULE/%{schedule}, edge = [loop 10]/' %s | tally-opt --tally-lower-to-loops

// The 32 trips take turns, and each leaves the four vectors of a line on the
// stack. The tree then joins eight trips at a time.
// REDEFINE: %{schedule} = step = [vector 3, unroll 3, loop 5], streams = 4
// RUN: %{lower} | FileCheck %s --check-prefix=TURNS
// TURNS:          memref.alloca() {alignment = 64 : i64} : memref<4096xi8>
// TURNS-COUNT-8:  vector.load
// TURNS-COUNT-4:  vector.store
// TURNS:          scf.condition
// TURNS-COUNT-32: vector.load
// TURNS-NOT:      vector.load

// Stages in one function share the buffer, which fits the largest.
// RUN: tally compile %S/Inputs/two-sums.mlir shape=128,20000 axis=1 --emit llvm \
// RUN:   --schedule '#tally.schedule<step = [vector 5, loop 5], edge = [loop 10], streams = 4>' \
// RUN:   | FileCheck %s --check-prefix=SHARED
// SHARED-NOT: x i8]
// SHARED:     alloca [8192 x i8], align 64
// SHARED-NOT: x i8], align 64
// SHARED:     "probe-stack"="inline-asm"

// One stream, a trip of less than a line, a loop bit below an unrolled one, and
// more states than the buffer may hold.
// REDEFINE: %{schedule} = step = [vector 3, unroll 3, loop 5]
// RUN: %{lower} | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not=vector.store
// REDEFINE: %{schedule} = step = [vector 3, unroll 1, loop 6], streams = 4
// RUN: %{lower} | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not=vector.store
// REDEFINE: %{schedule} = step = [vector 5, loop 4, unroll 1], streams = 4
// RUN: %{lower} | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not=vector.store
// RUN: sed 's/SCHEDULE/step = [vector 5, loop 9], edge = [loop 10], streams = 4/; s/f32/f64/g' %s \
// RUN:   | tally-opt --tally-lower-to-loops | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not=vector.store
// IN-ORDER: vector.load

tally.kernel @k(%x: tensor<?xf32>) -> (sum: f32) {
  %partial = tally.sweep (%x : tensor<?xf32>) -> !tally.partial<f32>
      {schedule = #tally.schedule<SCHEDULE>} element {
  ^bb0(%v: f32):
    tally.yield %v : f32
  } combine {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %sum = tally.merge %partial {schedule = #tally.schedule<step = [], edge = []>} : !tally.partial<f32> -> f32
  tally.return %sum : f32
}
