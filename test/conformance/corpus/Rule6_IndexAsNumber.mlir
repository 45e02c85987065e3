// Combiners that need an index's whole value: they add it, compare it with a
// scalar, or compare it with a field that holds data.
tally.kernel @index_as_number(%x: tensor<?xi64>)
    -> (sum: i64, near_middle: i64, against_data: i64, data: i64) {
  %n = tally.length
  %two = arith.constant 2 : i64
  %middle = tally.div %n, %two : i64
  %indices, %data = tally.map (%v = %x : tensor<?xi64>)
      -> (tensor<?xi64>, tensor<?xi64>) {
    %i = tally.index
    %within = tally.rem unsigned %v, %n : i64
    tally.yield %i, %within : i64, i64
  }
  %all:4 = tally.reduce %indices, %indices, %indices, %data
      : tensor<?xi64>, tensor<?xi64>, tensor<?xi64>, tensor<?xi64> {
  ^bb0(%a0: i64, %a1: i64, %a2: i64, %a3: i64,
       %b0: i64, %b1: i64, %b2: i64, %b3: i64):
    %c0 = arith.addi %a0, %b0 : i64
    %is_early = arith.cmpi slt, %b1, %middle : i64
    %c1 = arith.select %is_early, %b1, %a1 : i64
    %is_below = arith.cmpi slt, %a2, %b3 : i64
    %c2 = arith.select %is_below, %b2, %a2 : i64
    %c3 = arith.select %is_below, %a3, %b3 : i64
    tally.yield %c0, %c1, %c2, %c3 : i64, i64, i64, i64
  }
  tally.return %all#0, %all#1, %all#2, %all#3 : i64, i64, i64, i64
}
