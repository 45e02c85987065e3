// Unscales and clips a list of gradients with one read and no write. The library's
// `unscale_clip` reads them twice and writes them back. This only works out what
// to multiply them by, and leaves that to the optimizer, which reads them anyway:
// see sgd_step.mlir.
//
// Its plain sum of squares overflows at a norm of about 1.8e19, and sets `found`.
tally.kernel @clip_coefficient(%grads: tensor<?xf32>, %inv_scale: f32,
                               %max_norm: f32 nonnegative)
    -> (found: i1, norm: f32, coefficient: f32) {
  %squares = tally.map (%v = %grads : tensor<?xf32>) -> tensor<?xf32> {
    %g = arith.mulf %v, %inv_scale : f32
    %square = arith.mulf %g, %g : f32
    tally.yield %square : f32
  }
  %total = tally.reduce %squares : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %norm = math.sqrt %total : f32

  // Any NaN or Inf among the gradients has reached the norm.
  %is_nan = math.isnan %norm : f32
  %is_inf = math.isinf %norm : f32
  %found = arith.ori %is_nan, %is_inf : i1

  %one = arith.constant 1.0 : f32
  %epsilon = arith.constant 1.0e-6 : f32
  %padded = arith.addf %norm, %epsilon : f32
  %ratio = arith.divf %max_norm, %padded : f32
  %clip = arith.minimumf %ratio, %one : f32
  %coefficient = arith.mulf %clip, %inv_scale : f32
  tally.return %found, %norm, %coefficient : i1, f32, f32
}
