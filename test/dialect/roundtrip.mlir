// RUN: tally-opt %s | tally-opt | FileCheck %s
// RUN: tally-opt %s --mlir-print-op-generic | tally-opt | FileCheck %s

// CHECK:      tally.kernel @signature(
// CHECK-SAME:   %x: tensor<?xi8> unsigned, %init: i64 unsigned = 18446744073709551615,
// CHECK-SAME:   %flag: i1 = true, %top: f16 = 0x7C00)
// CHECK-SAME:   -> (x: tensor<?xi8> unsigned in_place, init: i64 unsigned)
tally.kernel @signature(%x: tensor<?xi8> unsigned, %init: i64 unsigned = 18446744073709551615,
                        %flag: i1 = true, %top: f16 = 0x7C00)
    -> (x: tensor<?xi8> unsigned in_place, init: i64 unsigned) {
  tally.return %x, %init : tensor<?xi8>, i64
}

// CHECK-LABEL: @rows
tally.kernel @rows(%x: tensor<?xf32>, %before: i1) -> (last: i64, found: i1) {
  // CHECK: %[[INDICES:.*]] = tally.map () -> tensor<?xi64> {
  // CHECK-NEXT: tally.index
  %indices = tally.map () -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %n = tally.length
  // CHECK: tally.reduce %[[INDICES]] init(%{{.*}}) : tensor<?xi64> {
  %last = tally.reduce %indices init(%n) : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    // CHECK: tally.div unsigned %{{.*}}, %{{.*}} : i64
    %q = tally.div unsigned %a, %b : i64
    tally.yield %q : i64
  }
  // CHECK: tally.check inf %x init(%before) : tensor<?xf32>
  %found = tally.check inf %x init(%before) : tensor<?xf32>
  tally.return %last, %found : i64, i1
}

// CHECK-LABEL: @list
// CHECK-SAME:  %limit: f32 nonnegative = 1.000000e+00
// CHECK-SAME:  rows = #tally.rows<kind = list, mixes = {{\[}}[f8E5M2], [f32]]>
tally.kernel @list(%x: tensor<?xf32>, %limit: f32 nonnegative = 1.0) -> (limit: f32)
    attributes {rows = #tally.rows<kind = list, mixes = [[f8E5M2], [f32]]>} {
  %unused:3 = tally.map (%v = %x : tensor<?xf32>) -> (tensor<?xi64>, tensor<?xf32>, tensor<?xf8E4M3FN>) {
    // CHECK: tally.member{{$}}
    %member = tally.member
    // CHECK: tally.member_start
    %start = tally.member_start
    // CHECK: tally.as_stored %{{.*}} in "x" : f32
    %stored = tally.as_stored %v in "x" : f32
    // CHECK: tally.cast unsigned saturate %{{.*}} : i64 to f8E4M3FN
    %small = tally.cast unsigned saturate %start : i64 to f8E4M3FN
    tally.yield %member, %stored, %small : i64, f32, f8E4M3FN
  }
  tally.return %limit : f32
}

// CHECK: #tally.rows<kind = grid, rowRank = 2, steppings = [across, strided], lengthBits = 5>
module attributes {tally.test = #tally.rows<
    kind = grid, rowRank = 2, elementRank = 1, steppings = [across, strided], lengthBits = 5>} {}

// Runs of one role are printed as one, and defaults are left out.
// CHECK: #tally.schedule<step = [vector 3, loop 7], edge = [], groups = 4>
module attributes {tally.test = #tally.schedule<
    step = [vector 3, loop 2, loop 5], edge = [], workers = 1, groups = 4>} {}
