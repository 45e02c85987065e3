// Dynamic loss scaling by the rule of PyTorch's GradScaler, in one sweep. It
// unscales the gradients in place, and then backs the scale off if any was NaN or
// Inf, or grows it after `interval` clean steps in a row.
//
// Pass all the gradients as one list. Keep `scale` and `clean_steps` in device
// memory and give the same memory as the results, and the host never waits.
tally.kernel @loss_scale(%grads: tensor<?xf32>, %scale: f32, %clean_steps: i32,
                         %growth: f32 = 2.0, %backoff: f32 = 0.5,
                         %interval: i32 = 2000)
    -> (grads: tensor<?xf32> in_place, found: i1, scale: f32, clean_steps: i32) {
  %one = arith.constant 1.0 : f32
  %inv_scale = arith.divf %one, %scale : f32
  %unscaled = tally.map (%g = %grads : tensor<?xf32>) -> tensor<?xf32> {
    %product = arith.mulf %g, %inv_scale : f32
    tally.yield %product : f32
  }
  %found = tally.check nan_or_inf %grads : tensor<?xf32>

  // The rest runs once, on the device.
  %none = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  %steps = arith.addi %clean_steps, %step : i32
  %is_due = arith.cmpi eq, %steps, %interval : i32
  %restart = arith.ori %found, %is_due : i1
  %next_steps = arith.select %restart, %none, %steps : i32

  %larger = arith.mulf %scale, %growth : f32
  %smaller = arith.mulf %scale, %backoff : f32
  %fits = math.isfinite %larger : f32
  %grow = arith.andi %is_due, %fits : i1
  %if_clean = arith.select %grow, %larger, %scale : f32
  %next_scale = arith.select %found, %smaller, %if_clean : f32
  tally.return %unscaled, %found, %next_scale, %next_steps
      : tensor<?xf32>, i1, f32, i32
}
