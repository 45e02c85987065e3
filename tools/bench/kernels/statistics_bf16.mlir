// examples/statistics.mlir for bf16 elements, which it widens to f32.
tally.kernel @statistics(%x: tensor<?xbf16>)
    -> (nan: i64, inf: i64, min: f32, max: f32, sum: f32, squares: f32) {
  %none = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %top = arith.constant 0x7F800000 : f32
  %bottom = arith.constant 0xFF800000 : f32

  %nan, %inf, %min, %max, %sum, %squares = tally.map (%narrow = %x : tensor<?xbf16>)
      -> (tensor<?xi64>, tensor<?xi64>,
          tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %v = tally.cast %narrow : bf16 to f32
    %is_nan = math.isnan %v : f32
    %is_inf = math.isinf %v : f32
    %is_finite = math.isfinite %v : f32
    %nans = tally.cast %is_nan : i1 to i64
    %infs = tally.cast %is_inf : i1 to i64
    %low = arith.select %is_finite, %v, %top : f32
    %high = arith.select %is_finite, %v, %bottom : f32
    %term = arith.select %is_finite, %v, %zero : f32
    %square = arith.mulf %term, %term : f32
    tally.yield %nans, %infs, %low, %high, %term, %square
        : i64, i64, f32, f32, f32, f32
  }

  %all:6 = tally.reduce %nan, %inf, %min, %max, %sum, %squares
      init(%none, %none, %top, %bottom, %zero, %zero)
      : tensor<?xi64>, tensor<?xi64>,
        tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32> {
  ^bb0(%a0: i64, %a1: i64, %a2: f32, %a3: f32, %a4: f32, %a5: f32,
       %b0: i64, %b1: i64, %b2: f32, %b3: f32, %b4: f32, %b5: f32):
    %c0 = arith.addi %a0, %b0 : i64
    %c1 = arith.addi %a1, %b1 : i64
    %c2 = arith.minimumf %a2, %b2 : f32
    %c3 = arith.maximumf %a3, %b3 : f32
    %c4 = arith.addf %a4, %b4 : f32
    %c5 = arith.addf %a5, %b5 : f32
    tally.yield %c0, %c1, %c2, %c3, %c4, %c5 : i64, i64, f32, f32, f32, f32
  }
  tally.return %all#0, %all#1, %all#2, %all#3, %all#4, %all#5
      : i64, i64, f32, f32, f32, f32
}
