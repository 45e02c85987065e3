// Each field is one op that ignores order, but on the wrong operands to do so.
tally.kernel @crossed_fields(%x: tensor<?xi32>, %y: tensor<?xi32>)
    -> (crossed: i32, swapped: i32, doubled: i32) {
  %all:3 = tally.reduce %x, %y, %x
      : tensor<?xi32>, tensor<?xi32>, tensor<?xi32> {
  ^bb0(%a0: i32, %a1: i32, %a2: i32, %b0: i32, %b1: i32, %b2: i32):
    %crossed = arith.addi %a0, %b1 : i32
    %swapped = arith.xori %a0, %b0 : i32
    %doubled = arith.addi %b2, %b2 : i32
    tally.yield %crossed, %swapped, %doubled : i32, i32, i32
  }
  tally.return %all#0, %all#1, %all#2 : i32, i32, i32
}
