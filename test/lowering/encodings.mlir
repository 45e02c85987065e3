// Within a step, fields of a state take cheaper forms.
// RUN: tally-opt %s --tally-fuse --tally-cpu-schedule=vector-bytes=32 --tally-lower-to-loops | FileCheck %s

// Bytes are summed in i32, in any order, and widened once a step.
// CHECK-LABEL: func.func @small_sum_sweep
// CHECK:     arith.addi {{.*}} : vector<32xi32>
// CHECK:     %[[STEP:.*]] = vector.reduction <add>, %{{.*}} : vector<32xi32> into i32
// CHECK:     arith.extsi %[[STEP]] : i32 to i64
tally.kernel @small_sum(%x: tensor<?xi8>) -> (r: i64) {
  %wide = tally.map (%v = %x : tensor<?xi8>) -> tensor<?xi64> {
    %w = tally.cast %v : i8 to i64
    tally.yield %w : i64
  }
  %r = tally.reduce %wide : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %r : i64
}

// A float maximum becomes an integer one.
// CHECK-LABEL: func.func @ordered_bits_sweep
// CHECK-NOT: arith.maximumf
// CHECK:     vector.reduction <maxsi>, %{{.*}} : vector<16xi16> into i16
tally.kernel @ordered_bits(%x: tensor<?xbf16>) -> (r: bf16) {
  %r = tally.reduce %x : tensor<?xbf16> {
  ^bb0(%a: bf16, %b: bf16):
    %c = arith.maximumf %b, %a : bf16
    tally.yield %c : bf16
  }
  tally.return %r : bf16
}

// Indices are i32 offsets. Between lines their order is known, so only the
// folds of columns compare them.
// CHECK-LABEL: func.func @position_sweep
// CHECK-NOT: arith.cmpi slt
// CHECK:     arith.select %{{.*}} : vector<8xi1>, vector<8xi32>
// CHECK-NOT: arith.cmpi slt
// CHECK:     scf.condition
// CHECK:     arith.cmpi slt, %{{.*}} : vector<8xi32>
tally.kernel @position(%x: tensor<?xf32>) -> (r: f32, at: i64) {
  %i = tally.map () -> tensor<?xi64> {
    %n = tally.index
    tally.yield %n : i64
  }
  %r:2 = tally.reduce %x, %i : tensor<?xf32>, tensor<?xi64> {
  ^bb0(%a: f32, %ai: i64, %b: f32, %bi: i64):
    %first = arith.cmpi slt, %ai, %bi : i64
    %c = arith.select %first, %a, %b : f32
    %ci = arith.select %first, %ai, %bi : i64
    tally.yield %c, %ci : f32, i64
  }
  tally.return %r#0, %r#1 : f32, i64
}

// A sum of indices needs all 64 bits.
// CHECK-LABEL: func.func @index_sum_sweep
// CHECK: vector.reduction <add>, %{{.*}} : vector<4xi64> into i64
tally.kernel @index_sum(%x: tensor<?xf32>) -> (r: i64) {
  %i = tally.map () -> tensor<?xi64> {
    %n = tally.index
    tally.yield %n : i64
  }
  %r = tally.reduce %i : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %r : i64
}
