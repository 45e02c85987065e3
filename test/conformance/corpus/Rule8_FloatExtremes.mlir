// With no `init`, one element is never joined, and so keeps its bits.
// each $T: f8E4M3FN f8E5M2 f16 bf16 f32 f64
tally.kernel @float_extremes(%x: tensor<?x$T>) -> (min: $T, max: $T) {
  %min, %max = tally.reduce %x, %x : tensor<?x$T>, tensor<?x$T> {
  ^bb0(%a0: $T, %a1: $T, %b0: $T, %b1: $T):
    %c0 = arith.minimumf %a0, %b0 : $T
    %c1 = arith.maximumf %a1, %b1 : $T
    tally.yield %c0, %c1 : $T, $T
  }
  tally.return %min, %max : $T, $T
}
