// Tensor arguments of two types, with a scalar between them, and a result whose
// value depends on their order.
tally.kernel @subtract(%a: tensor<?xf64>, %bias: f64 = 0.0, %b: tensor<?xf32>)
    -> (b: tensor<?xf32> in_place, difference: tensor<?xf64>) {
  %negated, %difference = tally.map (%x = %a : tensor<?xf64>,
                                     %y = %b : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xf64>) {
    %minus = arith.negf %y : f32
    %wide = tally.cast %y : f32 to f64
    %plain = arith.subf %x, %wide : f64
    %biased = arith.addf %plain, %bias : f64
    tally.yield %minus, %biased : f32, f64
  }
  tally.return %negated, %difference : tensor<?xf32>, tensor<?xf64>
}

// Its scalars have names that the command line otherwise keeps for itself.
tally.kernel @narrow(%x: tensor<?xf32>, %axis: f32, %accumulator: f32)
    -> (y: tensor<?xbf16>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xbf16> {
    %scaled = arith.mulf %v, %axis : f32
    %shifted = arith.addf %scaled, %accumulator : f32
    %narrow = tally.cast %shifted : f32 to bf16
    tally.yield %narrow : bf16
  }
  tally.return %y : tensor<?xbf16>
}
