// A float and its index, kept by value and then by index. With `ugt` and `ult`
// these are orders in which NaN is best. With `ogt` the tree decides on NaNs.
// each $T: f8E4M3FN bf16 f32 f64
// each $P: ugt ult ogt
// each $Q: slt ugt
tally.kernel @ranked_floats(%x: tensor<?x$T>) -> (value: f32, index: i64) {
  %values, %indices = tally.map (%v = %x : tensor<?x$T>)
      -> (tensor<?xf32>, tensor<?xi64>) {
    %w = tally.cast %v : $T to f32
    %i = tally.index
    tally.yield %w, %i : f32, i64
  }
  %value, %index = tally.reduce %values, %indices : tensor<?xf32>, tensor<?xi64> {
  ^bb0(%a: f32, %i: i64, %b: f32, %j: i64):
    %left_is_number = arith.cmpf ord, %a, %a : f32
    %right_is_ahead = arith.cmpf $P, %b, %a : f32
    %right_wins = arith.andi %left_is_number, %right_is_ahead : i1
    %right_is_number = arith.cmpf ord, %b, %b : f32
    %left_is_ahead = arith.cmpf $P, %a, %b : f32
    %left_wins = arith.andi %right_is_number, %left_is_ahead : i1
    %is_tie = arith.cmpi eq, %left_wins, %right_wins : i1
    %wins_tie = arith.cmpi $Q, %j, %i : i64
    %takes_right = arith.select %is_tie, %wins_tie, %right_wins : i1
    %c = arith.select %takes_right, %b, %a : f32
    %k = arith.select %takes_right, %j, %i : i64
    tally.yield %c, %k : f32, i64
  }
  tally.return %value, %index : f32, i64
}
