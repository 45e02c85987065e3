// RUN: tally-opt %s --split-input-file --verify-diagnostics

// What a kernel may ask about a list, and the attribute that says how rows are found.

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{belongs in the body of a tally.map}}
  %r = tally.member
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{belongs in the body of a tally.map}}
  %r = tally.member_start
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  // expected-error @+1 {{belongs in the body of a tally.map}}
  %r = tally.as_stored %f in "x" : f32
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    // expected-error @+1 {{needs the name of an argument that is a 'tensor<?xf32>', not 'y'}}
    %r = tally.as_stored %v in "y" : f32
    tally.yield %v : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    // expected-error @+1 {{needs the name of an argument that is a 'tensor<?xf32>', not 'f'}}
    %r = tally.as_stored %v in "f" : f32
    tally.yield %v : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>, %f: f32, %i: i32) -> (x: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %h = arith.truncf %v : f32 to f16
    // expected-error @+1 {{needs the name of an argument that is a 'tensor<?xf16>', not 'x'}}
    %r = tally.as_stored %h in "x" : f16
    tally.yield %v : f32
  }
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument 'x' cannot be nonnegative}}
tally.kernel @k(%x: tensor<?xf32> nonnegative) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument 'n' cannot be nonnegative}}
tally.kernel @k(%x: tensor<?xf32>, %n: i32 nonnegative) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{result 'f' cannot be nonnegative}}
tally.kernel @k(%x: tensor<?xf32>) -> (f: f32 nonnegative) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{has 2 arguments and results, but its rows have 1 steppings}}
tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32>)
    attributes {rows = #tally.rows<kind = grid, steppings = [dense]>} {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{has an empty list of mixes}}
tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32>)
    attributes {rows = #tally.rows<kind = list, mixes = []>} {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{needs each mix to list 2 element types, but one is [f16]}}
tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32>)
    attributes {rows = #tally.rows<kind = list, mixes = [[f16]]>} {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{needs each mix to list 2 element types, but one is [f16, f80]}}
tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32>)
    attributes {rows = #tally.rows<kind = list, mixes = [[f16, f80]]>} {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{elementRank must be from 1 to 64}}
module attributes {tally.test = #tally.rows<kind = grid, elementRank = 0>} {}

// -----

// expected-error @+1 {{and rowRank no more}}
module attributes {tally.test = #tally.rows<kind = grid, rowRank = 65>} {}

// -----

// expected-error @+1 {{each needs rowRank = 1, not 0}}
module attributes {tally.test = #tally.rows<kind = each>} {}

// -----

// expected-error @+1 {{list needs rowRank = 0, not 1}}
module attributes {tally.test = #tally.rows<kind = list, rowRank = 1>} {}

// -----

// expected-error @+1 {{segments, and only they, have a type of offsets}}
module attributes {tally.test = #tally.rows<kind = segments, rowRank = 1>} {}

// -----

// expected-error @+1 {{segments, and only they, have a type of offsets}}
module attributes {tally.test = #tally.rows<kind = grid, offsets = i32>} {}

// -----

// expected-error @+1 {{offsets have 32 or 64 bits, not 'i16'}}
module attributes {tally.test = #tally.rows<kind = segments, rowRank = 1, offsets = i16>} {}

// -----

// expected-error @+1 {{only a list has mixes of types}}
module attributes {tally.test = #tally.rows<kind = grid, mixes = [[f16]]>} {}

// -----

// expected-error @+1 {{only the rows of a grid can lie across}}
module attributes {tally.test = #tally.rows<kind = list, steppings = [across]>} {}

// -----

// expected-error @+1 {{only the rows of a grid have rough sizes}}
module attributes {tally.test = #tally.rows<kind = list, rowBits = 3>} {}

// -----

// expected-error @+1 {{a size has at most 63 bits}}
module attributes {tally.test = #tally.rows<kind = grid, rowRank = 1, lengthBits = 64>} {}

// -----

// expected-error @+2 {{expected dense, across or strided, not 'sparse'}}
// expected-error @+1 {{failed to parse}}
module attributes {tally.test = #tally.rows<kind = grid, steppings = [sparse]>} {}
