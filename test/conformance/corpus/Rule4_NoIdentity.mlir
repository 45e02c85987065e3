// Joins that ignore order, with no `init`: nothing past the end may leak in, and
// no elements give zeros.
// each $OP: addi muli andi ori xori maxsi maxui minsi minui
tally.kernel @no_identity(%x: tensor<?xi1>, %y: tensor<?xi8>, %z: tensor<?xi32>)
    -> (x: i1, y: i8, z: i32) {
  %all:3 = tally.reduce %x, %y, %z : tensor<?xi1>, tensor<?xi8>, tensor<?xi32> {
  ^bb0(%a0: i1, %a1: i8, %a2: i32, %b0: i1, %b1: i8, %b2: i32):
    %c0 = arith.$OP %a0, %b0 : i1
    %c1 = arith.$OP %b1, %a1 : i8
    %c2 = arith.$OP %a2, %b2 : i32
    tally.yield %c0, %c1, %c2 : i1, i8, i32
  }
  tally.return %all#0, %all#1, %all#2 : i1, i8, i32
}
