// Fields that may be joined in any order beside fields that may not. The running
// mean reads the count, so the count must be that of each subtree as well.
tally.kernel @mixed_state(%x: tensor<?xf32>, %tags: tensor<?xi8>)
    -> (count: i32, mean: f32, peak: f32, parity: i8, alternating: i8) {
  %ones = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi32> {
    %one = arith.constant 1 : i32
    tally.yield %one : i32
  }
  %all:5 = tally.reduce %ones, %x, %x, %tags, %tags
      : tensor<?xi32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi8>, tensor<?xi8> {
  ^bb0(%a0: i32, %a1: f32, %a2: f32, %a3: i8, %a4: i8,
       %b0: i32, %b1: f32, %b2: f32, %b3: i8, %b4: i8):
    %count = arith.addi %a0, %b0 : i32
    %part = tally.cast %b0 : i32 to f32
    %whole = tally.cast %count : i32 to f32
    %weight = arith.divf %part, %whole : f32
    %gap = arith.subf %b1, %a1 : f32
    %mean = math.fma %gap, %weight, %a1 : f32
    %peak = arith.maximumf %a2, %b2 : f32
    %parity = arith.xori %a3, %b3 : i8
    %alternating = arith.subi %a4, %b4 : i8
    tally.yield %count, %mean, %peak, %parity, %alternating
        : i32, f32, f32, i8, i8
  }
  tally.return %all#0, %all#1, %all#2, %all#3, %all#4 : i32, f32, f32, i8, i8
}
