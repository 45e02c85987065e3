// DEFINE: %{schedule} =
// DEFINE: %{lower} = sed 's/SCHEDULE/%{schedule}/' %s | tally-opt --tally-lower-to-loops --canonicalize

// A trip keeps only its best value, which is widened afterwards.
// REDEFINE: %{schedule} = step = [vector 4, unroll 1, loop 5], screen = true
// RUN: %{lower} | FileCheck %s --check-prefix=SCREEN
// SCREEN:     scf.for
// SCREEN-NOT:   xf32>
// SCREEN:       vector.reduction <maxsi>, %{{.*}} : vector<16xi16> into i16
// SCREEN:       tally.cast %{{.*}} : f16 to f32
// SCREEN:     scf.while

// REDEFINE: %{schedule} = step = [vector 4, unroll 1, loop 5]
// RUN: %{lower} | FileCheck %s --check-prefix=TREE --implicit-check-not=vector.reduction
// A trip of less than a line is not screened.
// REDEFINE: %{schedule} = step = [vector 4, loop 6], screen = true
// RUN: %{lower} | FileCheck %s --check-prefix=TREE --implicit-check-not=vector.reduction
// TREE: arith.cmpf {{.*}} : vector<16xf32>

tally.kernel @k(%x: tensor<?xf16>) -> (index: i64) {
  %partial = tally.sweep (%x : tensor<?xf16>) -> !tally.partial<f32, i64>
      {schedule = #tally.schedule<SCHEDULE, edge = [loop 10]>} element {
  ^bb0(%v: f16):
    %wide = tally.cast %v : f16 to f32
    %i = tally.index
    tally.yield %wide, %i : f32, i64
  } combine {
  ^bb0(%a: f32, %i: i64, %b: f32, %j: i64):
    %left_is_number = arith.cmpf ord, %a, %a : f32
    %right_is_ahead = arith.cmpf ugt, %b, %a : f32
    %right_wins = arith.andi %left_is_number, %right_is_ahead : i1
    %right_is_number = arith.cmpf ord, %b, %b : f32
    %left_is_ahead = arith.cmpf ugt, %a, %b : f32
    %left_wins = arith.andi %right_is_number, %left_is_ahead : i1
    %is_tie = arith.cmpi eq, %left_wins, %right_wins : i1
    %is_earlier = arith.cmpi slt, %j, %i : i64
    %takes_right = arith.select %is_tie, %is_earlier, %right_wins : i1
    %c = arith.select %takes_right, %b, %a : f32
    %k = arith.select %takes_right, %j, %i : i64
    tally.yield %c, %k : f32, i64
  }
  %value, %index = tally.merge %partial
      {schedule = #tally.schedule<step = [], edge = []>}
      : !tally.partial<f32, i64> -> f32, i64
  tally.return %index : i64
}
