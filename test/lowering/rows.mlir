// DEFINE: %{lower} = tally-opt %s --split-input-file --tally-fuse --tally-gpu-schedule --tally-lower-to-loops
// RUN: %{lower} | FileCheck %s
// RUN: tally-opt %s --split-input-file --tally-to-nvvm -o /dev/null
// RUN: tally-opt %s --split-input-file --tally-to-cpu -o /dev/null
// RUN: tally-opt %s --split-input-file --tally-to-cpu=alignment=vector -o /dev/null

// Short rows go through both stages in one launch, with no scratch memory. The
// guard holds the call to the lengths that the code was made for.
// CHECK-LABEL: tally.program @short
// CHECK:         arith.constant 64
// CHECK:         tally.launch @code::@short_rows
// CHECK-NOT:     tally.launch
// CHECK:         tally.require guard %{{[0-9]+}} scratch %c0_i64
// CHECK:       func.func @short_rows
// CHECK:         vector.load {{.*}} vector<4xf32>
// CHECK:         tally.exchange
// CHECK:         vector.store {{.*}} vector<4xf32>
// CHECK-NOT:     tally.shared
tally.kernel @short(%x: tensor<?xf32>) -> (y: tensor<?xf32>)
    attributes {rows = #tally.rows<kind = grid, rowRank = 1, lengthBits = 6, rowBits = 63>} {
  %total = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    tally.yield %s : f32
  }
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %share = arith.divf %v, %total : f32
    tally.yield %share : f32
  }
  tally.return %y : tensor<?xf32>
}

// -----

// A few long columns are cut into chunks. A load takes four of them, and the
// lanes that share a column reach past the warp.
// CHECK-LABEL: tally.program @columns
// CHECK:         tally.launch @code::@columns_sweep
// CHECK:         tally.launch @code::@columns_merge
// CHECK:       func.func @columns_sweep
// CHECK:         vector.load {{.*}} vector<4xf32>
// CHECK:         arith.addf {{.*}} : vector<4xf32>
// CHECK:         tally.exchange %{{.*}} across 7
tally.kernel @columns(%x: tensor<?xf32>) -> (total: f32)
    attributes {rows = #tally.rows<kind = grid, rowRank = 1, steppings = [across, across],
                                   rowBits = 11, columnBits = 7>} {
  %total = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    tally.yield %s : f32
  }
  tally.return %total : f32
}

// -----

// Lanes vote on which segments suit each tier, and report wrong offsets.
// CHECK-LABEL: tally.program @segments
// CHECK:         tally.query status
// CHECK:         tally.launch @code::@segments_sweep
// CHECK:         tally.launch @code::@segments_merge
// CHECK-NOT:     tally.launch
// CHECK:       func.func @segments_sweep
// CHECK:         memref.load {{.*}} memref<?xi32>
// CHECK:         tally.vote
// CHECK:         tally.read_lane
tally.kernel @segments(%x: tensor<?xf32>) -> (total: f32)
    attributes {rows = #tally.rows<kind = segments, rowRank = 1, offsets = i32>} {
  %total = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    tally.yield %s : f32
  }
  tally.return %total : f32
}

// -----

// A list takes a sweep for each mix of types, then a merge and a join. The
// least member with a NaN is only a flag within a step.
// CHECK-LABEL: tally.program @list
// CHECK:         tally.launch @code::@list_sweep_mix0
// CHECK:         tally.launch @code::@list_sweep_mix1
// CHECK:         tally.launch @code::@list_merge
// CHECK-NOT:     tally.launch @code::@list_merge
// CHECK:         tally.launch @code::@list_join
// CHECK-NOT:     tally.launch
// CHECK:       func.func @list_sweep_mix0
// CHECK:         tally.cast {{.*}} : f16 to f32
// CHECK:         math.isnan
// CHECK:         arith.ori {{.*}} : i1
// CHECK:       func.func @list_sweep_mix1
// CHECK-NOT:     f16
tally.kernel @list(%x: tensor<?xf32>) -> (first: i64)
    attributes {rows = #tally.rows<kind = list, mixes = [[f16], [f32]]>} {
  %members = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi64> {
    %nan = math.isnan %v : f32
    %member = tally.member
    %none = arith.constant -1 : i64
    %found = arith.select %nan, %member, %none : i64
    tally.yield %found : i64
  }
  %first = tally.reduce %members : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %least = arith.minui %a, %b : i64
    tally.yield %least : i64
  }
  tally.return %first : i64
}

// -----

// A vector is no longer than a row, even where no tensor says how wide it is.
// CHECK-LABEL: tally.program @indices
// CHECK:         tally.launch @code::@indices_rows
tally.kernel @indices(%x: tensor<?xf64>) -> (total: i64)
    attributes {rows = #tally.rows<kind = grid, rowRank = 1, elementRank = 2, lengthBits = 2>} {
  %numbers = tally.map () -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %total = tally.reduce %numbers : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %s = arith.addi %a, %b : i64
    tally.yield %s : i64
  }
  tally.return %total : i64
}
