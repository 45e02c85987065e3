// RMS normalisation, y = x / sqrt(mean(x^2) + epsilon) * weight, in two sweeps.
// For `x` of shape [tokens, width], call it with `axis=-1` and a `weight` of
// shape [width]: tensors broadcast as in NumPy, so every row sees the same one.
tally.kernel @rms_norm(%x: tensor<?xf32>, %weight: tensor<?xf32>,
                       %epsilon: f32 = 1.0e-6) -> (y: tensor<?xf32>) {
  %squares = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %square = arith.mulf %v, %v : f32
    tally.yield %square : f32
  }
  %total = tally.reduce %squares : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }

  // Ops outside a map run once for each row, on the device.
  %length = tally.length
  %count = tally.cast %length : i64 to f32
  %mean = arith.divf %total, %count : f32
  %padded = arith.addf %mean, %epsilon : f32
  %factor = math.rsqrt %padded : f32

  %y = tally.map (%v = %x : tensor<?xf32>, %w = %weight : tensor<?xf32>)
      -> tensor<?xf32> {
    %normal = arith.mulf %v, %factor : f32
    %weighted = arith.mulf %normal, %w : f32
    tally.yield %weighted : f32
  }
  tally.return %y : tensor<?xf32>
}
