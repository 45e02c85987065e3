// Rule 7: no value depends on the bits of a computed NaN.
// RUN: tally-opt %s --tally-pin-nans --tally-pin-nans | FileCheck %s --implicit-check-not=tally.canonical_nan

// Only the computed side of the select is pinned, in the map that computes it.
// CHECK-LABEL: @across_maps
// CHECK:      %[[ROOT:.*]] = math.sqrt
// CHECK-NEXT: %[[PINNED:.*]] = tally.canonical_nan %[[ROOT]]
// CHECK-NEXT: arith.select %c, %[[PINNED]], %arg0
tally.kernel @across_maps(%x: tensor<?xf32>, %c: i1) -> (bits: tensor<?xi32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %root = math.sqrt %v : f32
    %picked = arith.select %c, %root, %v : f32
    tally.yield %picked : f32
  }
  %bits = tally.map (%v = %y : tensor<?xf32>) -> tensor<?xi32> {
    %b = arith.bitcast %v : f32 to i32
    tally.yield %b : i32
  }
  tally.return %bits : tensor<?xi32>
}

// The sign of a sum is observed. The magnitude that it is copied to is not.
// CHECK-LABEL: @through_a_reduction
// CHECK:      %[[SUM:.*]] = arith.addf
// CHECK-NEXT: tally.canonical_nan %[[SUM]]
tally.kernel @through_a_reduction(%x: tensor<?xf32>, %s: f32) -> (r: f32) {
  %sum = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %square = arith.mulf %s, %s : f32
  %r = math.copysign %square, %sum : f32
  tally.return %r : f32
}

// CHECK-LABEL: @already_fused
// CHECK:      %[[SUM:.*]] = arith.addf
// CHECK-NEXT: tally.canonical_nan %[[SUM]]
tally.kernel @already_fused(%x: tensor<?xf32>) -> (bits: i32) {
  %partial = tally.sweep (%x : tensor<?xf32>) -> !tally.partial<f32> element {
  ^bb0(%v: f32):
    tally.yield %v : f32
  } combine {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %sum = tally.merge %partial : !tally.partial<f32> -> f32
  %bits = arith.bitcast %sum : f32 to i32
  tally.return %bits : i32
}

// A cast to the same type moves its operand, unless it saturates.
// CHECK-LABEL: @same_type
// CHECK:      tally.cast %f
// CHECK-NEXT: %[[SATURATED:.*]] = tally.cast saturate %f
// CHECK-NEXT: tally.canonical_nan %[[SATURATED]]
tally.kernel @same_type(%x: tensor<?xf32>, %f: f32) -> (a: i32, b: i32) {
  %moved = tally.cast %f : f32 to f32
  %saturated = tally.cast saturate %f : f32 to f32
  %a = arith.bitcast %moved : f32 to i32
  %b = arith.bitcast %saturated : f32 to i32
  tally.return %a, %b : i32, i32
}

// CHECK-LABEL: @as_stored
// CHECK-NOT:   tally.canonical_nan
tally.kernel @as_stored(%x: tensor<?xf32>) -> (bits: tensor<?xi32>) {
  %bits = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi32> {
    %stored = tally.as_stored %v in "x" : f32
    %word = arith.bitcast %stored : f32 to i32
    tally.yield %word : i32
  }
  tally.return %bits : tensor<?xi32>
}
