// Subtracts the mean in place. The first pass could write `before` and `sum`, but
// they may lie on `twin` and `bias`, which the second pass has yet to read.
tally.kernel @two_stages(%x: tensor<?xf32>, %twin: tensor<?xf32>, %bias: f32)
    -> (x: tensor<?xf32> in_place, before: tensor<?xf32>, sum: f32, bad: i1) {
  %sum = tally.reduce %x init(%bias) : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %n = tally.length
  %count = tally.cast %n : i64 to f32
  %mean = arith.divf %sum, %count : f32
  %centred = tally.map (%v = %x : tensor<?xf32>, %w = %twin : tensor<?xf32>)
      -> tensor<?xf32> {
    %gap = arith.subf %v, %mean : f32
    %shifted = math.fma %w, %bias, %gap : f32
    tally.yield %shifted : f32
  }
  %bad = tally.check nan_or_inf %centred : tensor<?xf32>
  tally.return %centred, %x, %sum, %bad : tensor<?xf32>, tensor<?xf32>, f32, i1
}
