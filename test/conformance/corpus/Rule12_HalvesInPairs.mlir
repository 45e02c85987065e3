// Counts and extremes of 16-bit floats, which a GPU takes two at a time.
tally.kernel @halves_in_pairs(%x: tensor<?xf16>, %y: tensor<?xbf16>)
    -> (ordered: i64, unordered: i32, least: f32, greatest: f32) {
  %ordered, %unordered, %low = tally.map (%h = %x : tensor<?xf16>, %b = %y : tensor<?xbf16>)
      -> (tensor<?xi64>, tensor<?xi32>, tensor<?xf32>) {
    %oeq_limit = arith.constant 0.0 : f16
    %is_oeq = arith.cmpf oeq, %h, %oeq_limit : f16
    %oeq = tally.cast %is_oeq : i1 to i64
    %ogt_limit = arith.constant 0.0 : f16
    %is_ogt = arith.cmpf ogt, %h, %ogt_limit : f16
    %ogt = tally.cast %is_ogt : i1 to i64
    %h1 = arith.addi %oeq, %ogt : i64
    %oge_limit = arith.constant 1.0 : f16
    %is_oge = arith.cmpf oge, %h, %oge_limit : f16
    %oge = tally.cast %is_oge : i1 to i64
    %h2 = arith.addi %h1, %oge : i64
    %olt_limit = arith.constant 1.0 : f16
    %is_olt = arith.cmpf olt, %h, %olt_limit : f16
    %olt = tally.cast %is_olt : i1 to i64
    %h3 = arith.addi %h2, %olt : i64
    %ole_limit = arith.constant 0.0 : f16
    %is_ole = arith.cmpf ole, %h, %ole_limit : f16
    %ole = tally.cast %is_ole : i1 to i64
    %h4 = arith.addi %h3, %ole : i64
    %one_limit = arith.constant 1.0 : f16
    %is_one = arith.cmpf one, %h, %one_limit : f16
    %one = tally.cast %is_one : i1 to i64
    %h5 = arith.addi %h4, %one : i64
    %ord_limit = arith.constant 0.0 : f16
    %is_ord = arith.cmpf ord, %h, %ord_limit : f16
    %ord = tally.cast %is_ord : i1 to i64
    %h6 = arith.addi %h5, %ord : i64
    %uno_limit = arith.constant 0.0 : bf16
    %is_uno = arith.cmpf uno, %b, %uno_limit : bf16
    %uno = tally.cast %is_uno : i1 to i32
    %ueq_limit = arith.constant 1.0 : bf16
    %is_ueq = arith.cmpf ueq, %b, %ueq_limit : bf16
    %ueq = tally.cast %is_ueq : i1 to i32
    %b1 = arith.addi %uno, %ueq : i32
    %ugt_limit = arith.constant 0.0 : bf16
    %is_ugt = arith.cmpf ugt, %b, %ugt_limit : bf16
    %ugt = tally.cast %is_ugt : i1 to i32
    %b2 = arith.addi %b1, %ugt : i32
    %uge_limit = arith.constant 1.0 : bf16
    %is_uge = arith.cmpf uge, %b, %uge_limit : bf16
    %uge = tally.cast %is_uge : i1 to i32
    %b3 = arith.addi %b2, %uge : i32
    %ult_limit = arith.constant 1.0 : bf16
    %is_ult = arith.cmpf ult, %b, %ult_limit : bf16
    %ult = tally.cast %is_ult : i1 to i32
    %b4 = arith.addi %b3, %ult : i32
    %ule_limit = arith.constant 0.0 : bf16
    %is_ule = arith.cmpf ule, %b, %ule_limit : bf16
    %ule = tally.cast %is_ule : i1 to i32
    %b5 = arith.addi %b4, %ule : i32
    %une_limit = arith.constant 0.0 : bf16
    %is_une = arith.cmpf une, %b, %une_limit : bf16
    %une = tally.cast %is_une : i1 to i32
    %b6 = arith.addi %b5, %une : i32
    %h32 = tally.cast %h : f16 to f32
    %b32 = tally.cast %b : bf16 to f32
    %lower = arith.minimumf %h32, %b32 : f32
    tally.yield %h6, %b6, %lower : i64, i32, f32
  }
  %top = arith.constant 0x7F800000 : f32
  %all:2 = tally.reduce %ordered, %unordered : tensor<?xi64>, tensor<?xi32> {
  ^bb0(%a0: i64, %a1: i32, %c0: i64, %c1: i32):
    %s0 = arith.addi %a0, %c0 : i64
    %s1 = arith.addi %a1, %c1 : i32
    tally.yield %s0, %s1 : i64, i32
  }
  %least = tally.reduce %low init(%top) : tensor<?xf32> {
  ^bb0(%a: f32, %c: f32):
    %m = arith.minimumf %a, %c : f32
    tally.yield %m : f32
  }
  %b_wide = tally.map (%b = %y : tensor<?xbf16>) -> tensor<?xf32> {
    %wide = tally.cast %b : bf16 to f32
    tally.yield %wide : f32
  }
  %bottom = arith.constant 0xFF800000 : f32
  %greatest = tally.reduce %b_wide init(%bottom) : tensor<?xf32> {
  ^bb0(%a: f32, %c: f32):
    %m = arith.maximumf %a, %c : f32
    tally.yield %m : f32
  }
  tally.return %all#0, %all#1, %least, %greatest : i64, i32, f32, f32
}
