// The cosine of the angle between two arrays, and their dot product.
tally.kernel @cosine(%x: tensor<?xf32>, %y: tensor<?xf32>)
    -> (cosine: f32, dot: f32) {
  %xy, %xx, %yy = tally.map (%u = %x : tensor<?xf32>, %v = %y : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %uv = arith.mulf %u, %v : f32
    %uu = arith.mulf %u, %u : f32
    %vv = arith.mulf %v, %v : f32
    tally.yield %uv, %uu, %vv : f32, f32, f32
  }
  %dot, %x_squares, %y_squares = tally.reduce %xy, %xx, %yy
      : tensor<?xf32>, tensor<?xf32>, tensor<?xf32> {
  ^bb0(%a0: f32, %a1: f32, %a2: f32, %b0: f32, %b1: f32, %b2: f32):
    %c0 = arith.addf %a0, %b0 : f32
    %c1 = arith.addf %a1, %b1 : f32
    %c2 = arith.addf %a2, %b2 : f32
    tally.yield %c0, %c1, %c2 : f32, f32, f32
  }
  %x_norm = math.sqrt %x_squares : f32
  %y_norm = math.sqrt %y_squares : f32
  %norms = arith.mulf %x_norm, %y_norm : f32
  %cosine = arith.divf %dot, %norms : f32
  tally.return %cosine, %dot : f32, f32
}
