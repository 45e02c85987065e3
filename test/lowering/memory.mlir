// DEFINE: %{schedule} =
// DEFINE: %{lower} = sed 's/SCHEDULE/%{schedule}/' %s | tally-opt --tally-lower-to-loops

// REDEFINE: %{schedule} = step = [vector 3], edge = [vector 3]
// RUN: %{lower} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=nontemporal
// PLAIN: vector.store

// Only a whole vector goes past the cache, and only if the call suits that.
// REDEFINE: %{schedule} = step = [vector 3], edge = [vector 3], bypass = 4096
// RUN: %{lower} | FileCheck %s --check-prefix=BYPASS --implicit-check-not=nontemporal
// BYPASS:      arith.constant 4096 : i64
// BYPASS:      vector.load
// BYPASS:      scf.if
// BYPASS:        vector.store {{.*}}alignment = 16 : i64, nontemporal = true
// BYPASS-NEXT: else
// BYPASS:        vector.store
// BYPASS:      vector.maskedstore

// One test serves all the stores of a step.
// REDEFINE: %{schedule} = step = [vector 3, unroll 1], edge = [], bypass = 4096
// RUN: %{lower} | FileCheck %s --check-prefix=ONCE
// ONCE:      nontemporal = true
// ONCE-NOT:  scf.if
// ONCE:      nontemporal = true
// ONCE-NEXT: else

// Where there are many rows, one loop takes the whole trips, with no masks.
// RUN: sed -e 's/SCHEDULE/step = [vector 3, loop 2], edge = [vector 3, loop 2]/' \
// RUN:   -e '/^tally.kernel/s/{$/attributes {rows = #tally.rows<kind = grid, rowRank = 1, lengthBits = 5, rowBits = 63>} {/' %s \
// RUN:   | tally-opt --tally-lower-to-loops | FileCheck %s --check-prefix=TRIPS
// TRIPS:      scf.while
// TRIPS-NOT:  vector.maskedload
// TRIPS:      vector.load
// TRIPS-NOT:  vector.maskedstore
// TRIPS:      vector.store
// TRIPS-NOT:  vector.masked
// TRIPS:      scf.yield
// TRIPS-NOT:  scf.while
// TRIPS:      scf.if
// TRIPS:      vector.maskedload

// RUN: sed 's/SCHEDULE/step = [], edge = [], streams = 3/' %s \
// RUN:   | not tally-opt 2>&1 | FileCheck %s --check-prefix=STREAMS
// STREAMS: error: streams must be a power of two, not 3

tally.kernel @k(%x: tensor<?xf32>) -> (y: tensor<?xf32>) {
  %y = tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32>
      {schedule = #tally.schedule<SCHEDULE>} element {
  ^bb0(%v: f32):
    %negated = arith.negf %v : f32
    tally.yield %negated : f32
  }
  tally.return %y : tensor<?xf32>
}
