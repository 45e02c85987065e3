// RUN: tally-opt %s --convert-linalg-to-tally --split-input-file --verify-diagnostics

func.func @product(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{'linalg.matmul' op is not an elementwise or reducing linalg.generic}}
  %y = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

func.func @window(%x: tensor<5xf32>, %w: tensor<2xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{a kernel can only permute and broadcast}}
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x, %w : tensor<5xf32>, tensor<2xf32>) outs(%init : tensor<4xf32>) {
  ^bb0(%v: f32, %weight: f32, %total: f32):
    %next = arith.addf %total, %v : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @first_column(%x: tensor<4x?xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{takes a slice of 'tensor<4x?xf32>'}}
  %z = linalg.generic {indexing_maps = [affine_map<(i) -> (i, 0)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4x?xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%v: f32, %unused: f32):
    linalg.yield %v : f32
  } -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

func.func @symmetric(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  // expected-error @+1 {{reads a tensor in two orientations; pass that tensor twice}}
  %t = linalg.transpose ins(%x : tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) permutation = [1, 0]
  %y = linalg.add ins(%x, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

func.func @both_ways(%x: tensor<4x4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  // expected-note @+1 {{the earlier op}}
  %rows = linalg.reduce { arith.addf } ins(%x : tensor<4x4xf32>) outs(%zero : tensor<4xf32>) dimensions = [1]
  // expected-error @+1 {{reduces other axes than an earlier op}}
  %columns = linalg.reduce { arith.addf } ins(%x : tensor<4x4xf32>) outs(%zero : tensor<4xf32>) dimensions = [0]
  return %rows, %columns : tensor<4xf32>, tensor<4xf32>
}

// -----

func.func @horner(%x: tensor<?xf32>, %init: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot have result 0 computed in another order}}
  %y = linalg.reduce ins(%x : tensor<?xf32>) outs(%init : tensor<f32>) dimensions = [0]
    (%v: f32, %total: f32) {
      %twice = arith.addf %total, %total : f32
      %next = arith.addf %twice, %v : f32
      linalg.yield %next : f32
    }
  return %y : tensor<f32>
}

// -----

// This takes a NaN, and drops it again for the next element.
func.func @unordered_maximum(%x: tensor<?xf32>, %init: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot have result 0 computed in another order}}
  %y = linalg.reduce ins(%x : tensor<?xf32>) outs(%init : tensor<f32>) dimensions = [0]
    (%v: f32, %best: f32) {
      %keep = arith.cmpf ogt, %best, %v : f32
      %next = arith.select %keep, %best, %v : f32
      linalg.yield %next : f32
    }
  return %y : tensor<f32>
}

// -----

// The last element above a threshold that never moves.
func.func @untracked(%x: tensor<?xf32>, %init: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot have result 1 computed in another order}}
  %y:2 = linalg.reduce ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%init, %init : tensor<f32>, tensor<f32>) dimensions = [0]
    (%v: f32, %w: f32, %limit: f32, %last: f32) {
      %above = arith.cmpf ogt, %v, %limit : f32
      %next = arith.select %above, %w, %last : f32
      linalg.yield %limit, %next : f32, f32
    }
  return %y#1 : tensor<f32>
}

// -----

func.func @no_init(%x: tensor<?xf32>) -> tensor<f32> {
  // expected-error @+1 {{has its elements read, but they are undefined}}
  %empty = tensor.empty() : tensor<f32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%empty : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

func.func @row_number(%x: tensor<4x8xi64>, %init: tensor<4xi64>) -> tensor<4xi64> {
  %y = linalg.reduce ins(%x : tensor<4x8xi64>) outs(%init : tensor<4xi64>) dimensions = [1]
    (%v: i64, %total: i64) {
      // expected-error @+1 {{counts along an axis that the function does not reduce}}
      %i = linalg.index 0 : index
      %number = arith.index_cast %i : index to i64
      %next = arith.addi %total, %number : i64
      linalg.yield %next : i64
    }
  return %y : tensor<4xi64>
}

// -----

func.func @sine(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xf32>) {
  ^bb0(%v: f32):
    // expected-error @+1 {{'math.sin' op is not among the ops that give the same bits}}
    %s = math.sin %v : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @gather(%table: tensor<9xf32>, %i: index) -> f32 {
  // expected-error @+1 {{picks one element of many}}
  %v = tensor.extract %table[%i] : tensor<9xf32>
  return %v : f32
}

// -----

func.func @flatten(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{merges or splits dimensions}}
  %y = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @weights(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{holds data, which a kernel cannot; pass it as an argument}}
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return %w : tensor<2xf32>
}

// -----

func.func @on_tensors(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{--convert-elementwise-to-linalg}}
  %y = arith.negf %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @unrelated(%x: tensor<2xf32>, %y: tensor<3xf32>) -> (tensor<2xf32>, tensor<3xf32>) {
  // expected-error @+1 {{gives result 0 along 1 of the function's 2 axes}}
  return %x, %y : tensor<2xf32>, tensor<3xf32>
}

// -----

func.func @square_only(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %same = arith.cmpi eq, %m, %n : index
  // expected-error @+1 {{can only compare two extents along one axis}}
  cf.assert %same, "not square"
  return %x : tensor<?x?xf32>
}

// -----

// expected-error @+1 {{takes scalars and dense tensors of known rank, not 'memref<4xf32>'}}
func.func @buffer(%x: memref<4xf32>) {
  return
}

// -----

// expected-error @+1 {{has no elements of type 'i4'}}
func.func @nibbles(%x: tensor<4xi4>) -> tensor<4xi4> {
  return %x : tensor<4xi4>
}

// -----

// expected-error @+1 {{needs a tensor argument}}
func.func @scalars(%x: f32) -> f32 {
  return %x : f32
}

// -----

// expected-error @+1 {{needs a body of one block}}
func.func private @declared(tensor<4xf32>) -> tensor<4xf32>
