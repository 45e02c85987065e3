// Sums of extended values, which overflow if they are kept narrow for too long.
// each $T: i1 i8 i16
tally.kernel @narrow_sums(%x: tensor<?x$T>)
    -> (signed: i64, zero_extended: i64, wrapping: i32) {
  %s, %u, %w = tally.map (%v = %x : tensor<?x$T>)
      -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi32>) {
    %signed = arith.extsi %v : $T to i64
    %zero_extended = arith.extui %v : $T to i64
    %word = tally.cast unsigned %v : $T to i32
    tally.yield %signed, %zero_extended, %word : i64, i64, i32
  }
  %all:3 = tally.reduce %s, %u, %w
      : tensor<?xi64>, tensor<?xi64>, tensor<?xi32> {
  ^bb0(%a0: i64, %a1: i64, %a2: i32, %b0: i64, %b1: i64, %b2: i32):
    %c0 = arith.addi %a0, %b0 : i64
    %c1 = arith.addi %a1, %b1 : i64
    %c2 = arith.addi %a2, %b2 : i32
    tally.yield %c0, %c1, %c2 : i64, i64, i32
  }
  tally.return %all#0, %all#1, %all#2 : i64, i64, i32
}
