// A hash that is neither commutative nor associative, of all that a kernel can
// know of an element's place. So a wrong row, order, `init` or length shows.
tally.kernel @row_facts(%x: tensor<?xi32>, %init: i32 = 7) -> (hash: i32) {
  %factor = arith.constant 0x9E3779B1 : i32
  %shift = arith.constant 15 : i32
  %prime = arith.constant 8191 : i64
  %seeds = tally.map (%v = %x : tensor<?xi32>) -> tensor<?xi32> {
    %index = tally.index
    %member = tally.member
    %start = tally.member_start
    %length = tally.length
    %0 = arith.muli %length, %prime : i64
    %1 = arith.addi %0, %start : i64
    %2 = arith.muli %1, %prime : i64
    %3 = arith.addi %2, %member : i64
    %4 = arith.muli %3, %prime : i64
    %5 = arith.addi %4, %index : i64
    %place = tally.cast %5 : i64 to i32
    %seed = arith.addi %v, %place : i32
    tally.yield %seed : i32
  }
  %hash = tally.reduce %seeds init(%init) : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %scaled = arith.muli %a, %factor : i32
    %sum = arith.addi %scaled, %b : i32
    %high = tally.shr unsigned %sum, %shift : i32
    %mixed = arith.xori %sum, %high : i32
    tally.yield %mixed : i32
  }
  tally.return %hash : i32
}
