// RUN: tally-opt %s --tally-expand-arithmetic=soft-halves | FileCheck %s --implicit-check-not=tally.
// RUN: tally-opt %s --tally-expand-arithmetic | FileCheck %s --check-prefix=GPU

// E5M2 is the high byte of an f16.
// CHECK-LABEL: @widen
// CHECK: %[[BITS:.*]] = arith.shli %{{.*}}, %c8_i16
// CHECK: %[[HALF:.*]] = arith.bitcast %[[BITS]] : i16 to f16
// CHECK: arith.extf %[[HALF]] : f16 to f32
func.func @widen(%a: f8E5M2) -> f32 {
  %r = arith.extf %a : f8E5M2 to f32
  return %r : f32
}

// A plain cast stops at the bits of 480, which encode as NaN, and a saturating
// one at those of 448.
// CHECK-LABEL: @narrow
// CHECK: arith.minui %{{.*}}, %c[[#0x43F00000]]_i32
// CHECK: arith.minui %{{.*}}, %c[[#0x43E00000]]_i32
func.func @narrow(%a: f32) -> (f8E4M3FN, f8E4M3FN) {
  %plain = tally.cast %a : f32 to f8E4M3FN
  %saturated = tally.cast saturate %a : f32 to f8E4M3FN
  return %plain, %saturated : f8E4M3FN, f8E4M3FN
}

// CHECK-LABEL: @arithmetic
// CHECK: arith.constant dense<56> : vector<4xi8>
// CHECK: arith.divf %{{.*}} : vector<4xf32>
// CHECK: arith.trunci %{{.*}} : vector<4xi32> to vector<4xi8>
func.func @arithmetic(%a: vector<4xf8E4M3FN>) -> vector<4xf8E4M3FN> {
  %one = arith.constant dense<1.0> : vector<4xf8E4M3FN>
  %r = arith.divf %one, %a : vector<4xf8E4M3FN>
  return %r : vector<4xf8E4M3FN>
}

// The checks need no conversion. Nor does the greatest magnitude, but on a GPU
// converting is faster.
// GPU-LABEL: @on_bits
// GPU: arith.maximumf %{{.*}} : f32
// CHECK-LABEL: @on_bits
// CHECK-NOT: {{f16|f32}}
// CHECK: %[[NEVER:.*]] = arith.constant false
// CHECK-NOT: {{f16|f32}}
// CHECK: return %{{.*}}, %[[NEVER]], %
func.func @on_bits(%a: f8E4M3FN, %b: f8E4M3FN) -> (f8E4M3FN, i1, i1) {
  %size = math.absf %a : f8E4M3FN
  %max = arith.maximumf %size, %b : f8E4M3FN
  %inf = math.isinf %a : f8E4M3FN
  %nan = math.isnan %a : f8E4M3FN
  return %max, %inf, %nan : f8E4M3FN, i1, i1
}
