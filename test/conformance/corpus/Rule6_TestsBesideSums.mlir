// Neither sum shows a step that it took NaN or Inf for finite: one has the
// element only where it is not finite, and the other loses it in a select.
tally.kernel @tests_beside_sums(%x: tensor<?xf32>) -> (infs: f32, signs: f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %odd, %signs = tally.map (%v = %x : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xf32>) {
    %is_inf = math.isinf %v : f32
    %is_finite = math.isfinite %v : f32
    %size = math.absf %v : f32
    %inf = arith.select %is_inf, %size, %zero : f32
    %is_positive = arith.cmpf ogt, %v, %zero : f32
    %sign = arith.select %is_positive, %one, %zero : f32
    %counted = arith.select %is_finite, %sign, %one : f32
    tally.yield %inf, %counted : f32, f32
  }
  %sums:2 = tally.reduce %odd, %signs : tensor<?xf32>, tensor<?xf32> {
  ^bb0(%a0: f32, %a1: f32, %b0: f32, %b1: f32):
    %c0 = arith.addf %a0, %b0 : f32
    %c1 = arith.addf %a1, %b1 : f32
    tally.yield %c0, %c1 : f32, f32
  }
  tally.return %sums#0, %sums#1 : f32, f32
}
