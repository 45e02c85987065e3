// A hash that is neither commutative nor associative, so that the result shows
// the order of every pair of operands and the shape of the whole tree.
// each $T: i8 i64
tally.kernel @operand_order(%x: tensor<?x$T>) -> (hash: i32) {
  %factor = arith.constant 0x9E3779B1 : i32
  %shift = arith.constant 15 : i32
  %seeds = tally.map (%v = %x : tensor<?x$T>) -> tensor<?xi32> {
    %i = tally.index
    %position = tally.cast %i : i64 to i32
    %word = tally.cast %v : $T to i32
    %seed = arith.addi %word, %position : i32
    tally.yield %seed : i32
  }
  %hash = tally.reduce %seeds : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %scaled = arith.muli %a, %factor : i32
    %sum = arith.addi %scaled, %b : i32
    %high = tally.shr unsigned %sum, %shift : i32
    %mixed = arith.xori %sum, %high : i32
    tally.yield %mixed : i32
  }
  tally.return %hash : i32
}
