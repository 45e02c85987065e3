// Over the elements that a mask selects: their count, their mean squared error,
// and the greatest error with the first place that has it.
tally.kernel @masked_error(%x: tensor<?xf32>, %y: tensor<?xf32>,
                           %mask: tensor<?xi1>)
    -> (count: i64, mean: f32, worst: f32, place: i64) {
  %zero = arith.constant 0.0 : f32

  %ones, %squares, %errors, %places = tally.map
      (%u = %x : tensor<?xf32>, %v = %y : tensor<?xf32>, %m = %mask : tensor<?xi1>)
      -> (tensor<?xi64>, tensor<?xf32>, tensor<?xf32>, tensor<?xi64>) {
    %one = tally.cast %m : i1 to i64
    %difference = arith.subf %u, %v : f32
    %size = math.absf %difference : f32
    %error = arith.select %m, %size, %zero : f32
    %square = arith.mulf %error, %error : f32
    %i = tally.index
    tally.yield %one, %square, %error, %i : i64, f32, f32, i64
  }

  %count, %total, %worst, %place = tally.reduce %ones, %squares, %errors, %places
      : tensor<?xi64>, tensor<?xf32>, tensor<?xf32>, tensor<?xi64> {
  ^bb0(%n0: i64, %s0: f32, %e0: f32, %i0: i64,
       %n1: i64, %s1: f32, %e1: f32, %i1: i64):
    %n = arith.addi %n0, %n1 : i64
    %s = arith.addf %s0, %s1 : f32
    %greater = arith.cmpf ogt, %e1, %e0 : f32
    %equal = arith.cmpf oeq, %e1, %e0 : f32
    %earlier = arith.cmpi ult, %i1, %i0 : i64
    %tie = arith.andi %equal, %earlier : i1
    %second = arith.ori %greater, %tie : i1
    %e = arith.select %second, %e1, %e0 : f32
    %i = arith.select %second, %i1, %i0 : i64
    tally.yield %n, %s, %e, %i : i64, f32, f32, i64
  }
  %divisor = tally.cast %count : i64 to f32
  %mean = arith.divf %total, %divisor : f32
  tally.return %count, %mean, %worst, %place : i64, f32, f32, i64
}
