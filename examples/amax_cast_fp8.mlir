// Quantises to fp8 in two sweeps: finds the greatest magnitude, then casts with
// the scale that takes it to 448, the top of E4M3FN. So x is about y * scale.
// A plain call gives one scale for the tensor, and `axis=-1` one for each row.
tally.kernel @amax_cast_fp8(%x: tensor<?xf32>)
    -> (y: tensor<?xf8E4M3FN>, scale: f32) {
  %sizes = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %size = math.absf %v : f32
    tally.yield %size : f32
  }
  %amax = tally.reduce %sizes : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    tally.yield %c : f32
  }

  // The floor, the smallest normal f32, keeps a row of zeros from becoming NaN.
  %top = arith.constant 448.0 : f32
  %floor = arith.constant 0x00800000 : f32
  %ratio = arith.divf %amax, %top : f32
  %scale = arith.maximumf %ratio, %floor : f32
  %one = arith.constant 1.0 : f32
  %factor = arith.divf %one, %scale : f32

  // E4M3FN has no Inf: without `saturate`, a value that overflows becomes NaN.
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf8E4M3FN> {
    %scaled = arith.mulf %v, %factor : f32
    %narrow = tally.cast saturate %scaled : f32 to f8E4M3FN
    tally.yield %narrow : f8E4M3FN
  }
  tally.return %y, %scale : tensor<?xf8E4M3FN>, f32
}
