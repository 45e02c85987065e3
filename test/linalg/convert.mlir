// RUN: tally-opt %s --convert-linalg-to-tally --split-input-file --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: tally.kernel @column_sums
// CHECK-SAME:  (%arg0: tensor<?xf32>, %arg1: f32) -> (result: f32)
// CHECK-SAME:  extents = array<i64: 8, -1>
// CHECK-SAME:  maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0)>]
// CHECK-SAME:  row_rank = 1
// CHECK-NEXT:  tally.reduce %arg0 init(%arg1)
// CHECK:       arith.addf
func.func @column_sums(%x: tensor<?x8xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<?x8xf32>)
      outs(%init : tensor<8xf32>) dimensions = [0]
  return %sums : tensor<8xf32>
}

// -----

// What depends on the element alone becomes a map. The extent of a row of one
// axis is its length, and arithmetic on reduced values is scalar.
// CHECK-LABEL: tally.kernel @mean_square
// CHECK:       %[[SQUARES:.*]] = tally.map
// CHECK-NEXT:    arith.mulf
// CHECK:       %[[SUM:.*]] = tally.reduce %[[SQUARES]] init
// CHECK:       %[[LENGTH:.*]] = tally.length
// CHECK-NEXT:  %[[COUNT:.*]] = tally.cast %[[LENGTH]] : i64 to f32
// CHECK-NEXT:  %[[MEAN:.*]] = arith.divf %[[SUM]], %[[COUNT]]
// CHECK-NEXT:  tally.return %[[MEAN]] : f32
func.func @mean_square(%x: tensor<?xf32>) -> f32 {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0]
    (%v: f32, %total: f32) {
      %square = arith.mulf %v, %v : f32
      %next = arith.addf %total, %square : f32
      linalg.yield %next : f32
    }
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %wide = arith.index_cast %n : index to i64
  %count = arith.sitofp %wide : i64 to f32
  %total = tensor.extract %sum[] : tensor<f32>
  %mean = arith.divf %total, %count : f32
  return %mean : f32
}

// -----

// Any other dynamic extent is an argument that the runtime fills in.
// CHECK-LABEL: tally.kernel @row_numbers
// CHECK-SAME:  (%arg0: tensor<?xi64>, %extent1: i64)
// CHECK-SAME:  passed_extents = array<i64: 1>
// CHECK:       %[[I:.*]] = tally.index
// CHECK-NEXT:  tally.div unsigned %[[I]], %extent1
func.func @row_numbers(%like: tensor<?x?xi64>) -> tensor<?x?xi64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      outs(%like : tensor<?x?xi64>) {
  ^bb0(%unused: i64):
    %i = linalg.index 0 : index
    %number = arith.index_cast %i : index to i64
    linalg.yield %number : i64
  } -> tensor<?x?xi64>
  return %y : tensor<?x?xi64>
}

// -----

// CHECK-LABEL: tally.kernel @undefined_in_arith
// CHECK:       tally.div %
// CHECK-NEXT:  tally.rem unsigned
// CHECK-NEXT:  tally.shl
// CHECK-NEXT:  tally.shr %
// CHECK-NEXT:  arith.addi %{{[^ ]*}}, %{{[^ ]*}} : i32
// CHECK-NEXT:  tally.cast unsigned {{.*}} : i32 to f32
// CHECK-NEXT:  arith.mulf %{{[^ ]*}}, %{{[^ ]*}} : f32
// CHECK-NEXT:  tally.cast %{{.*}} : f32 to i32
func.func @undefined_in_arith(%x: tensor<4xi32>, %k: i32) -> tensor<4xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xi32>) {
  ^bb0(%v: i32):
    %0 = arith.divsi %v, %k : i32
    %1 = arith.remui %0, %k : i32
    %2 = arith.shli %1, %k : i32
    %3 = arith.shrsi %2, %k : i32
    %4 = arith.addi %3, %k overflow<nsw> : i32
    %5 = arith.uitofp %4 : i32 to f32
    %6 = arith.mulf %5, %5 fastmath<fast> : f32
    %7 = arith.fptosi %6 : f32 to i32
    linalg.yield %7 : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}
