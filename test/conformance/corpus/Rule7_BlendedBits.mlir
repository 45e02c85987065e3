// A blend of two values' bits, or else one of the values. AVX-512 has one
// instruction for that, whose operands a back end reorders.
// each $T: i32 i64
// each $KEPT: x y
tally.kernel @blended_bits(%a: tensor<?x$T>, %b: tensor<?x$T>, %c: tensor<?xi1>)
    -> (result: tensor<?x$T>) {
  %result = tally.map (%x = %a : tensor<?x$T>, %y = %b : tensor<?x$T>,
                       %k = %c : tensor<?xi1>) -> tensor<?x$T> {
    %low = arith.constant 4095 : $T
    %high = arith.constant -4096 : $T
    %of_x = arith.andi %x, %low : $T
    %of_y = arith.andi %y, %high : $T
    %blend = arith.ori %of_x, %of_y : $T
    %picked = arith.select %k, %blend, %$KEPT : $T
    tally.yield %picked : $T
  }
  tally.return %result : tensor<?x$T>
}
