// Undoes loss scaling on f16 gradients, in place, and says whether any of them
// is NaN or Inf afterwards. Tally fuses both into one pass over memory.
tally.kernel @unscale(%grads: tensor<?xf16>, %inv_scale: f32)
    -> (grads: tensor<?xf16> in_place, found: i1) {
  %unscaled = tally.map (%g = %grads : tensor<?xf16>) -> tensor<?xf16> {
    %wide = tally.cast %g : f16 to f32
    %product = arith.mulf %wide, %inv_scale : f32
    %narrow = tally.cast %product : f32 to f16
    tally.yield %narrow : f16
  }
  %found = tally.check nan_or_inf %unscaled : tensor<?xf16>
  tally.return %unscaled, %found : tensor<?xf16>, i1
}
