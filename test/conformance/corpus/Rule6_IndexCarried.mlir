// An index that only passes through selects, with an `init` that is no index.
tally.kernel @index_carried(%x: tensor<?xf32>, %floor: f32, %none: i64 = -5)
    -> (value: f32, index: i64) {
  %indices = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %value, %index = tally.reduce %x, %indices init(%floor, %none)
      : tensor<?xf32>, tensor<?xi64> {
  ^bb0(%a: f32, %i: i64, %b: f32, %j: i64):
    %takes_lower = arith.cmpf ogt, %a, %b : f32
    %c = arith.select %takes_lower, %a, %b : f32
    %k = arith.select %takes_lower, %i, %j : i64
    tally.yield %c, %k : f32, i64
  }
  tally.return %value, %index : f32, i64
}
