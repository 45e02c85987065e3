// The combiner uses an argument, a value made from one, and the length.
tally.kernel @captured_scalars(%x: tensor<?xi32>, %factor: i32, %salt: i16 = 3)
    -> (hash: i32) {
  %wide_salt = tally.cast %salt : i16 to i32
  %hash = tally.reduce %x init(%factor) : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %n = tally.length
    %length = tally.cast %n : i64 to i32
    %scaled = arith.muli %a, %factor : i32
    %salted = arith.xori %scaled, %wide_salt : i32
    %sum = arith.addi %salted, %b : i32
    %c = arith.addi %sum, %length : i32
    tally.yield %c : i32
  }
  tally.return %hash : i32
}
