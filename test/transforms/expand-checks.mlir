// RUN: tally-opt %s --tally-expand-checks | FileCheck %s --implicit-check-not=tally.check

tally.kernel @checks(%x: tensor<?xf16>, %before: i1) -> (a: i1, b: i1, c: i1) {
  // CHECK:      %[[FLAGS:.*]] = tally.map (%[[V:.*]] = %x : tensor<?xf16>) -> tensor<?xi1>
  // CHECK-NEXT:   math.isnan %[[V]]
  // CHECK:      tally.reduce %[[FLAGS]] init(%before) : tensor<?xi1>
  // CHECK:        arith.ori
  %a = tally.check nan %x init(%before) : tensor<?xf16>

  // CHECK: math.isinf
  // CHECK: tally.reduce %{{[0-9]+}} : tensor<?xi1>
  %b = tally.check inf %x : tensor<?xf16>

  // CHECK: %[[FINITE:.*]] = math.isfinite
  // CHECK: arith.xori %[[FINITE]], %true
  %c = tally.check nan_or_inf %x : tensor<?xf16>
  tally.return %a, %b, %c : i1, i1, i1
}
