// RUN: tally-opt %s --split-input-file --verify-diagnostics

// Rule 2: an op that could differ between targets is refused.

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{has the fast-math flags 'contract'}}
  %r = arith.mulf %f, %f fastmath<contract> : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{has the fast-math flags 'afn'}}
  %r = math.sqrt %f fastmath<afn> : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{has overflow flags, but a kernel's integers wrap}}
  %r = arith.addi %i, %i overflow<nsw> : i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{has a rounding mode}}
  %r = arith.truncf %f toward_zero : f32 to f16
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{is undefined for a zero divisor; use tally.div}}
  %r = arith.divsi %i, %i : i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{is undefined for a zero divisor; use tally.rem}}
  %r = arith.remui %i, %i : i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{use tally.shl}}
  %r = arith.shli %i, %i : i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{use tally.shr}}
  %r = arith.shrsi %i, %i : i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{is undefined out of range; use tally.cast}}
  %r = arith.fptosi %f : f32 to i32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{lets folding skip a later rounding; use tally.cast}}
  %r = arith.sitofp %i : i32 to f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{use arith.maximumf}}
  %r = arith.maxnumf %f, %f : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{'arith.remf' op is not among the ops that give the same bits}}
  %r = arith.remf %f, %f : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{'math.sin' op is not among the ops}}
  %r = math.sin %f : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{'memref.alloc' op is not among the ops}}
  %r = memref.alloc() : memref<f32>
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{uses the type 'i128'}}
  %r = arith.extsi %i : i32 to i128
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{apply it to elements, inside a tally.map}}
  %r = arith.addf %x, %x : tensor<?xf32>
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    // expected-error @+1 {{has the fast-math flags 'fast'}}
    %r = arith.addf %v, %v fastmath<fast> : f32
    tally.yield %r : f32
  }
  tally.return %y : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{has the fast-math flags 'afn'}}
  %r = math.exp %f fastmath<afn> : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{takes `saturate` only for a float result}}
  %r = tally.cast saturate %f : f32 to i8
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{uses the type 'f8E4M3FNUZ'; a kernel computes with i1, i8 to i64, f8E4M3FN, f8E5M2}}
  %r = arith.truncf %f : f32 to f8E4M3FNUZ
  tally.return %x : tensor<?xf32>
}
