// A step that takes its elements for finite finds its mistake in the sum.
tally.kernel @tests_in_sums(%x: tensor<?xf32>) -> (total: f32, bad: i64) {
  %zero = arith.constant 0.0 : f32
  %terms, %flags = tally.map (%v = %x : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xi64>) {
    %is_nan = math.isnan %v : f32
    %is_inf = math.isinf %v : f32
    %size = math.absf %v : f32
    %number = arith.select %is_nan, %zero, %size : f32
    %term = arith.select %is_inf, %zero, %number : f32
    %is_bad = arith.ori %is_nan, %is_inf : i1
    %flag = tally.cast %is_bad : i1 to i64
    tally.yield %term, %flag : f32, i64
  }
  %total, %bad = tally.reduce %terms, %flags : tensor<?xf32>, tensor<?xi64> {
  ^bb0(%a: f32, %m: i64, %b: f32, %n: i64):
    %sum = arith.addf %a, %b : f32
    %count = arith.addi %m, %n : i64
    tally.yield %sum, %count : f32, i64
  }
  tally.return %total, %bad : f32, i64
}
