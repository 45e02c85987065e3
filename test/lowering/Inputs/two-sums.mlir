tally.kernel @two_sums(%x: tensor<?xf32>) -> (spread: f64) {
  %sum = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %offsets = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf64> {
    %offset = arith.subf %v, %sum : f32
    %wide = arith.extf %offset : f32 to f64
    tally.yield %wide : f64
  }
  %spread = tally.reduce %offsets : tensor<?xf64> {
  ^bb0(%a: f64, %b: f64):
    %c = arith.addf %a, %b : f64
    tally.yield %c : f64
  }
  tally.return %spread : f64
}
