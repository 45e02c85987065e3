#all = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#kept = affine_map<(i, j) -> (i, 0)>

// In the manner of torch-mlir: reduced dimensions are kept, the maximum comes
// with a position that nothing uses, and extents are asserted.
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %0 = tensor.empty(%m) : tensor<?xi64>
  %1 = linalg.fill ins(%first : i64) outs(%0 : tensor<?xi64>) -> tensor<?xi64>
  %2 = tensor.empty(%m) : tensor<?xf32>
  %3 = linalg.fill ins(%lowest : f32) outs(%2 : tensor<?xf32>) -> tensor<?xf32>
  %max:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%3, %1 : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%v: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %position = arith.index_cast %j : index to i64
    %larger = arith.maximumf %v, %best : f32
    %wins = arith.cmpf ogt, %v, %best : f32
    %where = arith.select %wins, %position, %at : i64
    linalg.yield %larger, %where : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  %peak = tensor.expand_shape %max#0 [[0, 1]] output_shape [%m, 1] : tensor<?xf32> into tensor<?x1xf32>
  %rows = tensor.dim %peak, %c0 : tensor<?x1xf32>
  %same = arith.cmpi eq, %m, %rows : index
  cf.assert %same, "mismatched size for broadcast"
  %4 = tensor.empty(%m, %n) : tensor<?x?xf32>
  %e = linalg.generic {indexing_maps = [#all, #kept, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %peak : tensor<?x?xf32>, tensor<?x1xf32>) outs(%4 : tensor<?x?xf32>) {
  ^bb0(%v: f32, %top: f32, %unused: f32):
    %shifted = arith.subf %v, %top : f32
    %power = math.exp %shifted : f32
    linalg.yield %power : f32
  } -> tensor<?x?xf32>
  %5 = tensor.empty(%m) : tensor<?x1xf32>
  %6 = linalg.fill ins(%zero : f32) outs(%5 : tensor<?x1xf32>) -> tensor<?x1xf32>
  %sum = linalg.generic {indexing_maps = [#all, #kept], iterator_types = ["parallel", "reduction"]}
      ins(%e : tensor<?x?xf32>) outs(%6 : tensor<?x1xf32>) {
  ^bb0(%v: f32, %total: f32):
    %next = arith.addf %v, %total : f32
    linalg.yield %next : f32
  } -> tensor<?x1xf32>
  %y = linalg.generic {indexing_maps = [#all, #kept, #all], iterator_types = ["parallel", "parallel"]}
      ins(%e, %sum : tensor<?x?xf32>, tensor<?x1xf32>) outs(%4 : tensor<?x?xf32>) {
  ^bb0(%v: f32, %total: f32, %unused: f32):
    %share = arith.divf %v, %total : f32
    linalg.yield %share : f32
  } -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// Over the first axis, with static shapes, named ops and a second result.
func.func @layer_norm(%x: tensor<6x5xf32>, %gain: tensor<6xf32>, %epsilon: f32)
    -> (tensor<6x5xf32>, tensor<5xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<5xf32>
  %count = arith.constant dense<6.0> : tensor<5xf32>
  %two = arith.constant 2.0 : f32
  %small = tensor.empty() : tensor<5xf32>
  %large = tensor.empty() : tensor<6x5xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<6x5xf32>) outs(%zeros : tensor<5xf32>) dimensions = [0]
  %mean = linalg.div ins(%sum, %count : tensor<5xf32>, tensor<5xf32>) outs(%small : tensor<5xf32>) -> tensor<5xf32>
  %means = linalg.broadcast ins(%mean : tensor<5xf32>) outs(%large : tensor<6x5xf32>) dimensions = [0]
  %centred = linalg.map { arith.subf } ins(%x, %means : tensor<6x5xf32>, tensor<6x5xf32>) outs(%large : tensor<6x5xf32>)
  %squares = linalg.reduce ins(%centred : tensor<6x5xf32>) outs(%zeros : tensor<5xf32>) dimensions = [0]
    (%v: f32, %total: f32) {
      %square = math.powf %v, %two : f32
      %next = arith.addf %total, %square : f32
      linalg.yield %next : f32
    }
  %y = linalg.generic {indexing_maps = [#all, #column, #column, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%centred, %squares, %count, %gain : tensor<6x5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<6xf32>)
      outs(%large : tensor<6x5xf32>) {
  ^bb0(%v: f32, %total: f32, %n: f32, %g: f32, %unused: f32):
    %variance = arith.divf %total, %n : f32
    %padded = arith.addf %variance, %epsilon : f32
    %scale = math.rsqrt %padded : f32
    %unit = arith.mulf %v, %scale : f32
    %scaled = arith.mulf %unit, %g : f32
    linalg.yield %scaled : f32
  } -> tensor<6x5xf32>
  return %y, %mean : tensor<6x5xf32>, tensor<5xf32>
}

// Permutes and broadcasts, reads both indices, and gives a result each way up.
func.func @shuffle(%x: tensor<?x?xi32>, %bias: tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %hundred = arith.constant 100 : index
  %m = tensor.dim %x, %c1 : tensor<?x?xi32>
  %n = tensor.dim %x, %c0 : tensor<?x?xi32>
  %empty = tensor.empty(%m, %n) : tensor<?x?xi32>
  %y:2 = linalg.generic {indexing_maps = [#turned, #row, #all, #turned], iterator_types = ["parallel", "parallel"]}
      ins(%x, %bias : tensor<?x?xi32>, tensor<?xi32>) outs(%empty, %x : tensor<?x?xi32>, tensor<?x?xi32>) {
  ^bb0(%v: i32, %b: i32, %unused: i32, %old: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %high = arith.muli %i, %hundred : index
    %both = arith.addi %high, %j : index
    %place = arith.index_cast %both : index to i32
    %quotient = arith.divsi %v, %b : i32
    %sum = arith.addi %old, %place : i32
    linalg.yield %quotient, %sum : i32, i32
  } -> (tensor<?x?xi32>, tensor<?x?xi32>)
  return %y#0, %y#1 : tensor<?x?xi32>, tensor<?x?xi32>
}

// Two axes that are not neighbours, into an init, over a dynamic count.
func.func @channel_mean(%x: tensor<?x3x?xf32>, %init: tensor<3xf32>) -> tensor<3xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %m = tensor.dim %x, %c0 : tensor<?x3x?xf32>
  %n = tensor.dim %x, %c2 : tensor<?x3x?xf32>
  %size = arith.muli %m, %n : index
  %wide = arith.index_cast %size : index to i64
  %count = arith.sitofp %wide : i64 to f32
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?x3x?xf32>) outs(%init : tensor<3xf32>) dimensions = [0, 2]
  %mean = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%sum : tensor<3xf32>) {
  ^bb0(%total: f32):
    %share = arith.divf %total, %count : f32
    linalg.yield %share : f32
  } -> tensor<3xf32>
  return %mean : tensor<3xf32>
}

// Three ways to keep the best element, which differ in ties and NaNs.
func.func @best(%x: tensor<?x?xf32>, %start: tensor<?xf32>, %nowhere: tensor<?xi64>)
    -> (tensor<?xf32>, tensor<?xi64>, tensor<?xf32>, tensor<?xi64>, tensor<?xf32>) {
  %y:5 = linalg.generic {indexing_maps = [#all, #row, #row, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>)
      outs(%start, %nowhere, %start, %nowhere, %start : tensor<?xf32>, tensor<?xi64>, tensor<?xf32>, tensor<?xi64>, tensor<?xf32>) {
  ^bb0(%v: f32, %max: f32, %first: i64, %min: f32, %last: i64, %number: f32):
    %j = linalg.index 1 : index
    %position = arith.index_cast %j : index to i64
    %0 = arith.maximumf %v, %max : f32
    %above = arith.cmpf ogt, %v, %max : f32
    %1 = arith.select %above, %position, %first : i64
    %keep = arith.cmpf ult, %min, %v : f32
    %2 = arith.select %keep, %min, %v : f32
    %3 = arith.select %keep, %last, %position : i64
    %4 = arith.maxnumf %number, %v : f32
    linalg.yield %0, %1, %2, %3, %4 : f32, i64, f32, i64, f32
  } -> (tensor<?xf32>, tensor<?xi64>, tensor<?xf32>, tensor<?xi64>, tensor<?xf32>)
  return %y#0, %y#1, %y#2, %y#3, %y#4 : tensor<?xf32>, tensor<?xi64>, tensor<?xf32>, tensor<?xi64>, tensor<?xf32>
}

// As --tosa-to-linalg writes an argmax, which gives the first NaN.
func.func @argmax(%x: tensor<?x?xf32>, %start: tensor<?xf32>, %nowhere: tensor<?xi64>) -> tensor<?xi64> {
  %y:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%nowhere, %start : tensor<?xi64>, tensor<?xf32>) {
  ^bb0(%v: f32, %at: i64, %best: f32):
    %j = linalg.index 1 : index
    %position = arith.index_cast %j : index to i64
    %above = arith.cmpf ugt, %v, %best : f32
    %open = arith.cmpf ord, %best, %best : f32
    %wins = arith.andi %above, %open : i1
    %0 = arith.select %wins, %position, %at : i64
    %1 = arith.select %wins, %v, %best : f32
    linalg.yield %0, %1 : i64, f32
  } -> (tensor<?xi64>, tensor<?xf32>)
  return %y#0 : tensor<?xi64>
}

// Reductions that no op relates, of bytes that may come unsigned.
func.func @difference(%x: tensor<?xi8>, %y: tensor<?xi8>) -> i32 {
  %zero = arith.constant dense<0> : tensor<i32>
  %a = linalg.reduce ins(%x : tensor<?xi8>) outs(%zero : tensor<i32>) dimensions = [0]
    (%v: i8, %total: i32) {
      %wide = arith.extui %v : i8 to i32
      %once = arith.addi %wide, %total : i32
      %twice = arith.addi %once, %wide : i32
      linalg.yield %twice : i32
    }
  %b = linalg.reduce ins(%y : tensor<?xi8>) outs(%zero : tensor<i32>) dimensions = [0]
    (%v: i8, %best: i32) {
      %wide = arith.extui %v : i8 to i32
      %keep = arith.cmpi uge, %best, %wide : i32
      %next = arith.select %keep, %best, %wide : i32
      linalg.yield %next : i32
    }
  %left = tensor.extract %a[] : tensor<i32>
  %right = tensor.extract %b[] : tensor<i32>
  %result = arith.subi %left, %right : i32
  return %result : i32
}

// With no axis longer than 1, a reduction applies its body once.
func.func @single(%x: tensor<1xi1>, %init: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce ins(%x : tensor<1xi1>) outs(%init : tensor<f32>) dimensions = [0]
    (%v: i1, %total: f32) {
      %number = arith.sitofp %v : i1 to f32
      %next = arith.subf %number, %total : f32
      linalg.yield %next : f32
    }
  return %y : tensor<f32>
}
