// Each role of a bit becomes its own kind of join.

// DEFINE: %{schedule} =
// DEFINE: %{lower} = sed 's/SCHEDULE/%{schedule}/' %s | tally-opt --tally-lower-to-loops

// REDEFINE: %{schedule} = step = [vector 2, loop 3, unroll 1, loop 4], edge = [loop 10]
// RUN: %{lower} | FileCheck %s --check-prefix=VECTOR

// Lines 0 and 1 are joined first, the lower on the left. Columns are folded
// last, in halves.
// VECTOR-LABEL: func.func @k_sweep
// VECTOR:      scf.if
// VECTOR-COUNT-7: scf.while
// VECTOR:      %[[LINE0:.*]] = vector.load {{.*}} {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
// VECTOR:      %[[LINE1:.*]] = vector.load
// VECTOR:      arith.subf %[[LINE0]], %[[LINE1]] : vector<4xf32>
// VECTOR:      %[[LOW:.*]] = vector.shuffle %[[ALL:.*]], %[[ALL]] [0, 1]
// VECTOR-NEXT: %[[HIGH:.*]] = vector.shuffle %[[ALL]], %[[ALL]] [2, 3]
// VECTOR-NEXT: %[[TWO:.*]] = arith.subf %[[LOW]], %[[HIGH]]
// VECTOR-NEXT: %[[LEFT:.*]] = vector.extract %[[TWO]][0]
// VECTOR-NEXT: %[[RIGHT:.*]] = vector.extract %[[TWO]][1]
// VECTOR-NEXT: arith.subf %[[LEFT]], %[[RIGHT]] : f32

// REDEFINE: %{schedule} = step = [unroll 2, lane 3, unroll 3, lane 2], edge = [lane 5, loop 5], workers = 4
// RUN: %{lower} | FileCheck %s --check-prefix=LANES

// Eight loads come before any join. Lanes then trade half of what they hold, so
// 32 elements a lane take eight exchanges.
// LANES-LABEL: func.func @k_sweep
// LANES-SAME:  tally.lanes = 32 : i32, tally.workers = 4
// LANES-NOT:   arith.subf
// LANES-COUNT-8: vector.load {{.*}} vector<4xf32>
// LANES-COUNT-2: tally.exchange %{{.*}} across 3
// LANES:       tally.exchange %{{.*}} across 4
// LANES:       tally.exchange %{{.*}} across 2
// LANES:       tally.exchange %{{.*}} across 1
// LANES:       tally.exchange %{{.*}} across 0
// LANES:       tally.exchange %{{.*}} across 3
// LANES:       tally.exchange %{{.*}} across 4
// LANES-NOT:   tally.exchange
// LANES:       } else {
// LANES:       tally.shared : memref<4xf32>
// LANES:       tally.barrier
// LANES:       tally.read_lane
// LANES-LABEL: func.func @k_merge

// REDEFINE: %{schedule} = step = [lane 5, loop 5], edge = [lane 5, loop 5], workers = 4, groups = 64, relay = true
// RUN: %{lower} | FileCheck %s --check-prefix=RELAY --implicit-check-not=k_merge

// With a relay there is one function, which joins the groups too.
// RELAY-LABEL: tally.plan whole
// RELAY:     tally.relay_memory
// RELAY:     tally.launch @code::@k_reduce
// RELAY-NOT: tally.launch
// RELAY:     tally.require
// RELAY:     func.func @k_reduce
// RELAY:     tally.atomic_store

// A group waits until no lane lacks a state, and then clears the cells.
// RELAY:     tally.barrier
// RELAY:     scf.while
// RELAY:       tally.atomic_load %[[CELL:.*]] : i64
// RELAY:       tally.vote
// RELAY:     tally.atomic_store %c0_i64{{.*}} to %[[CELL]]

// RUN: sed 's/SCHEDULE/step = [loop 10], edge = [loop 9]/' %s \
// RUN:   | not tally-opt --tally-lower-to-loops 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: error: 'tally.sweep' op joins in an order that matters, so its layouts need a whole leaf of 10 bits, but the edge has 9

tally.kernel @k(%x: tensor<?xf32>) -> (r: f32) {
  %partial = tally.sweep (%x : tensor<?xf32>) -> !tally.partial<f32>
      {schedule = #tally.schedule<SCHEDULE>} element {
  ^bb0(%v: f32):
    tally.yield %v : f32
  } combine {
  ^bb0(%a: f32, %b: f32):
    %c = arith.subf %a, %b : f32
    tally.yield %c : f32
  }
  %r = tally.merge %partial {schedule = #tally.schedule<step = [], edge = []>}
      : !tally.partial<f32> -> f32
  tally.return %r : f32
}
