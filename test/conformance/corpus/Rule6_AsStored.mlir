// Stores a quotient, and sums what storing it loses. Where the divisor is
// negative, the dividend is only moved.
tally.kernel @as_stored(%x: tensor<?xf32>, %y: tensor<?xf32>)
    -> (x: tensor<?xf32> in_place, loss: tensor<?xf32>, total: f32) {
  %zero = arith.constant 0.0 : f32
  %new, %loss = tally.map (%u = %x : tensor<?xf32>, %v = %y : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xf32>) {
    %quotient = arith.divf %u, %v : f32
    %stored = tally.as_stored %quotient in "x" : f32
    %lost = arith.subf %quotient, %stored : f32
    %is_finite = math.isfinite %lost : f32
    %counted = arith.select %is_finite, %lost, %zero : f32
    %is_negative = arith.cmpf olt, %v, %zero : f32
    %chosen = arith.select %is_negative, %u, %quotient : f32
    tally.yield %chosen, %counted : f32, f32
  }
  %total = tally.reduce %loss : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  tally.return %new, %loss, %total : tensor<?xf32>, tensor<?xf32>, f32
}
