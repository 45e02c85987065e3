// The lower-numbered side of a join can carry the higher index, since a leaf is
// joined by columns. So no comparison of indices is known in advance.
// each $P: eq ne slt sle sgt sge ult ule ugt uge
tally.kernel @index_compared(%x: tensor<?xi8>) -> (value: i8, index: i64) {
  %indices = tally.map (%v = %x : tensor<?xi8>) -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %value, %index = tally.reduce %x, %indices : tensor<?xi8>, tensor<?xi64> {
  ^bb0(%a: i8, %i: i64, %b: i8, %j: i64):
    %by_index = arith.cmpi $P, %i, %j : i64
    %by_value = arith.cmpi slt, %a, %b : i8
    %takes_lower = arith.xori %by_index, %by_value : i1
    %difference = arith.subi %a, %b : i8
    %sum = arith.addi %a, %b : i8
    %c = arith.select %by_index, %difference, %sum : i8
    %k = arith.select %takes_lower, %i, %j : i64
    tally.yield %c, %k : i8, i64
  }
  tally.return %value, %index : i8, i64
}
