// The hash shows where `init` enters the tree, how often, and on which side.
// each $T: i16 i32
tally.kernel @init_joins_last(%x: tensor<?x$T>, %init: $T = 77) -> (hash: $T) {
  %factor = arith.constant 0x79B1 : $T
  %shift = arith.constant 7 : $T
  %hash = tally.reduce %x init(%init) : tensor<?x$T> {
  ^bb0(%a: $T, %b: $T):
    %scaled = arith.muli %a, %factor : $T
    %sum = arith.addi %scaled, %b : $T
    %high = tally.shr unsigned %sum, %shift : $T
    %mixed = arith.xori %sum, %high : $T
    tally.yield %mixed : $T
  }
  tally.return %hash : $T
}
