// No reduction: two rows, a scalar, the index and the length give one row.
tally.kernel @plain_map(%a: tensor<?xi32>, %b: tensor<?xi16>, %c: i32)
    -> (y: tensor<?xi32>) {
  %y = tally.map (%u = %a : tensor<?xi32>, %v = %b : tensor<?xi16>)
      -> tensor<?xi32> {
    %index = tally.index
    %length = tally.length
    %left = arith.subi %length, %index : i64
    %place = tally.cast %left : i64 to i32
    %wide = tally.cast %v : i16 to i32
    %0 = arith.muli %place, %c : i32
    %1 = arith.addi %0, %u : i32
    %2 = arith.xori %1, %wide : i32
    tally.yield %2 : i32
  }
  tally.return %y : tensor<?xi32>
}
