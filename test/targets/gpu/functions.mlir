// The GPU's own approximations differ from one model to the next, and libdevice
// is not linked.
// RUN: tally compile %s --target sm_90 --emit ptx | FileCheck %s \
// RUN:   --implicit-check-not=.approx --implicit-check-not=.ftz --implicit-check-not=.extern \
// RUN:   --implicit-check-not=f64 --implicit-check-not=.local

// CHECK: fma.rn.f32
// CHECK: div.rn.f32
// CHECK: sqrt.rn.f32
tally.kernel @functions(%x: tensor<?xf8E5M2>) -> (y: tensor<?xf8E4M3FN>) {
  %y = tally.map (%v = %x : tensor<?xf8E5M2>) -> tensor<?xf8E4M3FN> {
    %a = tally.cast %v : f8E5M2 to f32
    %b = math.log %a : f32
    %c = math.tanh %b : f32
    %d = math.exp %c : f32
    %e = math.rsqrt %d : f32
    %f = tally.cast saturate %e : f32 to f8E4M3FN
    tally.yield %f : f8E4M3FN
  }
  tally.return %y : tensor<?xf8E4M3FN>
}
