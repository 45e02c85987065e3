// Two stages of integer sums, which no sharding can change, of all that a kernel
// can know of an element's place. `init` shows if it is joined more than once.
tally.kernel @exact_in_any_order(%x: tensor<?xi32>, %init: i32 = 7)
    -> (x: tensor<?xi32> in_place, total: i32, again: i32) {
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
    %seed = arith.xori %v, %place : i32
    tally.yield %seed : i32
  }
  %total = tally.reduce %seeds init(%init) : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tally.yield %c : i32
  }
  %mixed = tally.map (%v = %seeds : tensor<?xi32>) -> tensor<?xi32> {
    %m = arith.xori %v, %total : i32
    tally.yield %m : i32
  }
  %again = tally.reduce %mixed : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tally.yield %c : i32
  }
  tally.return %mixed, %total, %again : tensor<?xi32>, i32, i32
}
