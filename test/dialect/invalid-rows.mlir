// RUN: tally-opt %s --split-input-file --verify-diagnostics

// Rules 3 and 4: checks, maps and reductions.

tally.kernel @k(%x: tensor<?xi32>) -> (found: i1) {
  // expected-error @+1 {{needs a row of floats: 'i32' has no NaN or Inf}}
  %r = tally.check nan %x : tensor<?xi32>
  tally.return %r : i1
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{needs its combiner to take ('f32', 'f32'), but it takes ('f32')}}
  %r = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32):
    tally.yield %a : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %r = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{gives ('i32'), but the combiner must give ('f32')}}
    tally.yield %i : i32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{the state has 1 fields, but init has 2}}
  %r = tally.reduce %x init(%f, %f) : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    tally.yield %a : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %r = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{belongs in the body of a tally.map}}
    %n = tally.index
    tally.yield %a : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %r = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{expects parent op 'tally.kernel'}}
    %n = tally.check nan %x : tensor<?xf32>
    tally.yield %a : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{belongs in the body of a tally.map}}
  %r = tally.index
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf16> {
    // expected-error @+1 {{gives ('f32'), but the body must give ('f16')}}
    tally.yield %v : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>) -> (y: tensor<?xf32>) {
  // expected-error @+1 {{needs its body to end with tally.yield}}
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %r = arith.negf %v : f32
  }
  tally.return %y : tensor<?xf32>
}

// -----

// Rule 9: the second sweep would read what the first has overwritten.
tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32> in_place, y: tensor<?xf32>) {
  %a = tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32> element {
  ^bb0(%v: f32):
    %r = arith.negf %v : f32
    tally.yield %r : f32
  }
  %b = tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32> element {
  ^bb0(%v: f32):
    tally.yield %v : f32
  }
  // expected-error @+1 {{must take every row from the kernel's last sweep}}
  tally.return %a, %b : tensor<?xf32>, tensor<?xf32>
}
