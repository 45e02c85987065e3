// Every join rounds to the narrow type. With no `init`, a row of -0 sums to -0.
// each $T: f8E5M2 f16 bf16
tally.kernel @narrow_float_sum(%x: tensor<?x$T>) -> (sum: $T) {
  %sum = tally.reduce %x : tensor<?x$T> {
  ^bb0(%a: $T, %b: $T):
    %c = arith.addf %a, %b : $T
    tally.yield %c : $T
  }
  tally.return %sum : $T
}
