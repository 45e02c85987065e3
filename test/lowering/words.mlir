// RUN: tally-opt %s --tally-lower-to-loops=alignment=element --canonicalize | FileCheck %s

// Rule 9. Aligned words reach past both ends of a step of 1,024 elements, so it
// must have a step before it and four elements after it.
// CHECK:      %[[IS_WHOLE:.*]] = arith.cmpi uge, %{{.*}}, %c1024_i64
// CHECK-NEXT: %[[IS_INSIDE:.*]] = arith.cmpi uge, %[[START:.*]], %c1024_i64
// CHECK-NEXT: %[[FITS:.*]] = arith.andi %[[IS_WHOLE]], %[[IS_INSIDE]]
// CHECK-NEXT: %[[LEFT:.*]] = arith.subi %{{.*}}, %[[START]]
// CHECK-NEXT: %[[HAS_ROOM:.*]] = arith.cmpi ugt, %[[LEFT]], %c1027_i64
// CHECK-NEXT: %[[BY_WORDS:.*]] = arith.andi %[[FITS]], %[[HAS_ROOM]]
// CHECK-NEXT: scf.if %[[BY_WORDS]]
// CHECK:        memref.load {{.*}}xi32
// CHECK:      } else {
// CHECK-NOT:    memref.load {{.*}}xi32
// CHECK:        memref.load {{.*}}xf16

tally.kernel @k(%x: tensor<?xf16>) -> (sum: f16) {
  %partial = tally.sweep (%x : tensor<?xf16>) -> !tally.partial<f16>
      {schedule = #tally.schedule<step = [unroll 2, lane 3, unroll 3, lane 2], edge = [lane 5, loop 5]>} element {
  ^bb0(%v: f16):
    tally.yield %v : f16
  } combine {
  ^bb0(%a: f16, %b: f16):
    %c = arith.addf %a, %b : f16
    tally.yield %c : f16
  }
  %sum = tally.merge %partial {schedule = #tally.schedule<step = [], edge = []>} : !tally.partial<f16> -> f16
  tally.return %sum : f16
}
