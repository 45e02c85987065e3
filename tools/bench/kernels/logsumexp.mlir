// log(sum(exp(x))) in one read. A state is a maximum m and the sum of
// exp(x - m), so that no exponential overflows.
tally.kernel @logsumexp(%x: tensor<?xf32>) -> (result: f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32

  %ones = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    tally.yield %one : f32
  }
  %max, %sum = tally.reduce %x, %ones : tensor<?xf32>, tensor<?xf32> {
  ^bb0(%m0: f32, %s0: f32, %m1: f32, %s1: f32):
    %first = arith.cmpf ogt, %m0, %m1 : f32
    %high = arith.select %first, %m0, %m1 : f32
    %low = arith.select %first, %m1, %m0 : f32
    %kept = arith.select %first, %s0, %s1 : f32
    %shrunk = arith.select %first, %s1, %s0 : f32

    // The difference of equal infinities would be NaN.
    %equal = arith.cmpf oeq, %m0, %m1 : f32
    %difference = arith.subf %low, %high : f32
    %gap = arith.select %equal, %zero, %difference : f32
    %factor = math.exp %gap : f32
    %s = math.fma %shrunk, %factor, %kept : f32
    tally.yield %high, %s : f32, f32
  }
  %log = math.log %sum : f32
  %result = arith.addf %max, %log : f32
  tally.return %result : f32
}
