// A NaN's bits, seen inside a combiner and after one. An operand of a join may be
// a loaded NaN, which keeps its payload, or a computed one, which has none.
tally.kernel @nan_through_joins(%x: tensor<?xf32>)
    -> (sum_bits: i32, seen: i32, max_sign: f32) {
  %zeros = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi32> {
    %zero = arith.constant 0 : i32
    tally.yield %zero : i32
  }
  %sum, %seen = tally.reduce %x, %zeros : tensor<?xf32>, tensor<?xi32> {
  ^bb0(%a: f32, %s: i32, %b: f32, %t: i32):
    %c = arith.addf %a, %b : f32
    %bits = arith.bitcast %b : f32 to i32
    %both = arith.addi %s, %t : i32
    %u = arith.addi %both, %bits : i32
    tally.yield %c, %u : f32, i32
  }
  %max = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    tally.yield %c : f32
  }
  %one = arith.constant 1.0 : f32
  %sum_bits = arith.bitcast %sum : f32 to i32
  %max_sign = math.copysign %one, %max : f32
  tally.return %sum_bits, %seen, %max_sign : i32, i32, f32
}
