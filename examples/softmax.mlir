// Softmax of one row. Call it with an axis, as in `axis=-1`, to run it on every
// row of an array. Each stage needs the result of the one before, so Tally makes
// three sweeps; it computes the exponentials twice rather than store them.
tally.kernel @softmax(%x: tensor<?xf32>) -> (y: tensor<?xf32>) {
  %max = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    tally.yield %c : f32
  }

  // With the maximum taken off, no exponential can overflow.
  %weights = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %shifted = arith.subf %v, %max : f32
    %weight = math.exp %shifted : f32
    tally.yield %weight : f32
  }
  %total = tally.reduce %weights : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }

  // Ops outside a map run once for each row, on the device.
  %one = arith.constant 1.0 : f32
  %share = arith.divf %one, %total : f32
  %y = tally.map (%weight = %weights : tensor<?xf32>) -> tensor<?xf32> {
    %p = arith.mulf %weight, %share : f32
    tally.yield %p : f32
  }
  tally.return %y : tensor<?xf32>
}
