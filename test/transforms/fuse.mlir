// RUN: tally-opt %s --tally-fuse --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tally.sweep --implicit-check-not=tally.map

// A map and two reductions share one pass, which skips the unused argument.
// What is the same for every element moves out, and init is joined after.
// CHECK-LABEL: @one_pass
// CHECK:      %[[TWICE:.*]] = arith.addf %s, %s
// CHECK:      %[[SWEEP:.*]]:2 = tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32>, !tally.partial<f32, f32>
// CHECK-NEXT: ^bb0(%[[V:.*]]: f32):
// CHECK-NEXT:   %[[Y:.*]] = arith.mulf %[[V]], %[[TWICE]]
// CHECK-NEXT:   tally.yield %[[Y]], %[[Y]], %[[V]]
// CHECK-NEXT: } combine {
// CHECK-NEXT: ^bb0(%[[A0:.*]]: f32, %[[A1:.*]]: f32, %[[B0:.*]]: f32, %[[B1:.*]]: f32):
// CHECK-NEXT:   arith.addf %[[A0]], %[[B0]]
// CHECK-NEXT:   arith.maximumf %[[A1]], %[[B1]]
// CHECK:      %[[STATE:.*]]:2 = tally.merge %[[SWEEP]]#1
// CHECK:      %[[JOINED:.*]] = arith.addf %s, %[[STATE]]#0
// CHECK:      %[[SUM:.*]] = arith.select %{{.*}}, %s, %[[JOINED]]
// CHECK:      tally.return %[[SWEEP]]#0, %[[SUM]]
tally.kernel @one_pass(%x: tensor<?xf32>, %unused: tensor<?xf64>, %s: f32)
    -> (y: tensor<?xf32>, sum: f32, max: f32) {
  %y = tally.map (%v = %x : tensor<?xf32>, %u = %unused : tensor<?xf64>)
      -> tensor<?xf32> {
    %twice = arith.addf %s, %s : f32
    %r = arith.mulf %v, %twice : f32
    tally.yield %r : f32
  }
  %sum = tally.reduce %y init(%s) : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %max = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    tally.yield %c : f32
  }
  tally.return %y, %sum, %max : tensor<?xf32>, f32, f32
}

// -----

// A map that needs a reduction's result starts a second pass. The first map is
// computed again, and is stored only by the last pass, as it overwrites x.
// CHECK-LABEL: @two_stages
// CHECK: tally.sweep (%x : tensor<?xf32>) -> !tally.partial<f32>
// CHECK:   math.absf
// CHECK: tally.merge
// CHECK: tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32>, tensor<?xf32> element
// CHECK:   math.absf
// CHECK:   arith.divf
tally.kernel @two_stages(%x: tensor<?xf32>)
    -> (x: tensor<?xf32> in_place, share: tensor<?xf32>) {
  %size = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %r = math.absf %v : f32
    tally.yield %r : f32
  }
  %total = tally.reduce %size : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %share = tally.map (%v = %size : tensor<?xf32>) -> tensor<?xf32> {
    %r = arith.divf %v, %total : f32
    tally.yield %r : f32
  }
  tally.return %size, %share : tensor<?xf32>, tensor<?xf32>
}

// -----

// A reduction that nothing uses costs no pass.
// CHECK-LABEL: @no_pass
tally.kernel @no_pass(%x: tensor<?xf32>) -> (n: i64) {
  %unused = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    tally.yield %a : f32
  }
  %n = tally.length
  tally.return %n : i64
}

// -----

// Two stages that sweep alike share one sweep, and its one merge.
// CHECK-LABEL: @alike
// CHECK:     tally.sweep
// CHECK:     tally.merge
// CHECK-NOT: tally.merge
// CHECK:     tally.return
tally.kernel @alike(%x: tensor<?xf32>) -> (twice: f32) {
  %once = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  %twice = tally.reduce %x init(%once) : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tally.yield %c : f32
  }
  tally.return %twice : f32
}

// -----

tally.kernel @unexpanded(%x: tensor<?xf32>) -> (found: i1) {
  // expected-error @+1 {{needs --tally-expand-checks before fusion}}
  %found = tally.check nan %x : tensor<?xf32>
  tally.return %found : i1
}
