// RUN: tally-opt %s --tally-expand-arithmetic | FileCheck %s \
// RUN:   --implicit-check-not='math.{{exp|log|tanh|rsqrt}}' --implicit-check-not=f64 \
// RUN:   --implicit-check-not=scf. --implicit-check-not=arith.divf

// CHECK-LABEL: @exp
// CHECK:          arith.minimumf
// CHECK:          arith.maximumf
// CHECK-COUNT-10: math.fma
// CHECK-NOT:      math.fma
func.func @exp(%a: f32) -> f32 {
  %r = math.exp %a : f32
  return %r : f32
}

// CHECK-LABEL: @log
// CHECK: arith.sitofp %{{.*}} : vector<8xi32> to vector<8xf32>
func.func @log(%a: vector<8xf32>) -> vector<8xf32> {
  %r = math.log %a : vector<8xf32>
  return %r : vector<8xf32>
}

// A narrow type takes the function of f32, and rounds once more.
// CHECK-LABEL: @tanh
// CHECK: arith.extf %arg0 : f16 to f32
// CHECK: arith.divf %{{.*}} : f32
// CHECK: arith.truncf %{{.*}} : f32 to f16
func.func @tanh(%a: f16) -> f16 {
  %r = math.tanh %a : f16
  return %r : f16
}

// CHECK-LABEL: @rsqrt
// CHECK: %[[ROOT:.*]] = math.sqrt %arg0
// CHECK: arith.divf %{{.*}}, %[[ROOT]]
func.func @rsqrt(%a: f32) -> f32 {
  %r = math.rsqrt %a : f32
  return %r : f32
}
