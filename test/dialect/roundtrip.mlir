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

// Runs of one role are printed as one, and defaults are left out.
// CHECK: #tally.schedule<step = [vector 3, loop 7], edge = [], groups = 4>
module attributes {tally.test = #tally.schedule<
    step = [vector 3, loop 2, loop 5], edge = [], workers = 1, groups = 4>} {}
