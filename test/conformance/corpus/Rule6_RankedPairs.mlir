// An integer and its index, kept by value and then by index. Some of these
// are orders, which need not follow the tree, and the rest only look alike.
// each $T: i1 i8 i16 i64
// each $P: sgt ult sge
// each $Q: slt ugt
tally.kernel @ranked_pairs(%x: tensor<?x$T>) -> (index: i64, value: $T) {
  %indices = tally.map (%v = %x : tensor<?x$T>) -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %index, %value = tally.reduce %indices, %x : tensor<?xi64>, tensor<?x$T> {
  ^bb0(%i: i64, %a: $T, %j: i64, %b: $T):
    %is_better = arith.cmpi $P, %b, %a : $T
    %is_tie = arith.cmpi eq, %a, %b : $T
    %wins_tie = arith.cmpi $Q, %j, %i : i64
    %by_index = arith.andi %is_tie, %wins_tie : i1
    %takes_right = arith.ori %is_better, %by_index : i1
    %k = arith.select %takes_right, %j, %i : i64
    %c = arith.select %takes_right, %b, %a : $T
    tally.yield %k, %c : i64, $T
  }
  tally.return %index, %value : i64, $T
}
