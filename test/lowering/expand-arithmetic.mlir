// RUN: tally-opt %s --tally-expand-arithmetic | FileCheck %s --check-prefixes=CHECK,NATIVE --implicit-check-not=tally.
// RUN: tally-opt %s --tally-expand-arithmetic=soft-halves | FileCheck %s --check-prefixes=CHECK,SOFT --implicit-check-not=tally.

// The divisor is never 0.
// CHECK-LABEL: @divide
// CHECK: %[[BY_ZERO:.*]] = arith.cmpi eq, %arg1
// CHECK: %[[DIVISOR:.*]] = arith.select %[[BY_ZERO]], %c1_i32, %arg1
// CHECK: %[[QUOTIENT:.*]] = arith.divui %arg0, %[[DIVISOR]]
// CHECK: arith.select %[[BY_ZERO]], %c-1_i32, %[[QUOTIENT]]
func.func @divide(%a: i32, %b: i32) -> i32 {
  %r = tally.div unsigned %a, %b : i32
  return %r : i32
}

// CHECK-LABEL: @shift
// CHECK: arith.constant dense<15>
// CHECK: %[[AMOUNT:.*]] = arith.minui %arg1
// CHECK: arith.shrsi %arg0, %[[AMOUNT]] : vector<8xi16>
func.func @shift(%a: vector<8xi16>, %b: vector<8xi16>) -> vector<8xi16> {
  %r = tally.shr %a, %b : vector<8xi16>
  return %r : vector<8xi16>
}

// f64 goes to f32 rounded to odd, so the second rounding is the only one.
// CHECK-LABEL: @narrow_twice
// CHECK: arith.truncf %arg0 : f64 to f32
// CHECK: %[[ODD:.*]] = arith.ori
// CHECK: %[[F32:.*]] = arith.bitcast %[[ODD]] : i32 to f32
// CHECK: arith.truncf %[[F32]] : f32 to f16
func.func @narrow_twice(%a: f64) -> f16 {
  %r = arith.truncf %a : f64 to f16
  return %r : f16
}

// CHECK-LABEL: @add_bf16
// NATIVE:   arith.addf %arg0, %arg0 : bf16
// SOFT:     arith.shli
// SOFT:     arith.addf %{{.*}} : f32
// SOFT-NOT: arith.truncf
// SOFT:     arith.constant 32767
func.func @add_bf16(%a: bf16) -> bf16 {
  %r = arith.addf %a, %a : bf16
  return %r : bf16
}

// Even and odd slots are computed where they lie in their words.
// CHECK-LABEL: @add_bf16_vectors
// SOFT-NOT:     vector.shuffle
// SOFT-COUNT-2: arith.addf %{{.*}} : vector<4xf32>
// SOFT-NOT:     vector.shuffle
func.func @add_bf16_vectors(%a: vector<8xbf16>) -> vector<8xbf16> {
  %r = arith.addf %a, %a : vector<8xbf16>
  return %r : vector<8xbf16>
}

// CHECK-LABEL: @is_finite
// NATIVE: arith.cmpf ole, %{{.*}} : f16
// SOFT:   arith.cmpi sle, %{{.*}}, %c31743_i16
func.func @is_finite(%a: f16) -> i1 {
  %r = math.isfinite %a : f16
  return %r : i1
}
