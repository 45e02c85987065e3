// RUN: tally-opt %s --split-input-file --verify-diagnostics

// Rules 1 and 10: types, and arguments that a caller can name.

// expected-error @+1 {{argument 'y' has the element type 'f80'}}
tally.kernel @k(%x: tensor<?xf32>, %y: f80) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument 'y' has the element type 'i4'}}
tally.kernel @k(%x: tensor<?xf32>, %y: tensor<?xi4>) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument 'y' has the element type 'index'}}
tally.kernel @k(%x: tensor<?xf32>, %y: index) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{write a signless type, and `unsigned` after it}}
tally.kernel @k(%x: tensor<?xf32>, %y: tensor<?xui8>) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{sees an array of any shape as one row, 'tensor<?xf32>'}}
tally.kernel @k(%x: tensor<?xf32>, %y: tensor<4x4xf32>) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument 'x' cannot be unsigned: its element type is 'f32'}}
tally.kernel @k(%x: tensor<?xf32> unsigned) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{only a scalar can have a default}}
tally.kernel @k(%x: tensor<?xf32> = 1.0) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{result 'y' cannot have a default}}
tally.kernel @k(%x: tensor<?xf32>, %s: f32) -> (y: f32 = 1.0) {
  tally.return %s : f32
}

// -----

// expected-error @+1 {{argument 'y' is 'f32', but its default is}}
tally.kernel @k(%x: tensor<?xf32>, %y: f32 = true) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{argument '0' needs a name of letters}}
tally.kernel @k(%x: tensor<?xf32>, %0: f32) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{has two results named 'y'}}
tally.kernel @k(%x: tensor<?xf32>) -> (y: tensor<?xf32>, y: tensor<?xf32>) {
  tally.return %x, %x : tensor<?xf32>, tensor<?xf32>
}

// -----

// expected-error @+1 {{needs a row argument}}
tally.kernel @k(%s: f32) -> (s: f32) {
  tally.return %s : f32
}

// -----

// expected-error @+1 {{has no results}}
tally.kernel @k(%x: tensor<?xf32>) -> () {
  tally.return
}

// -----

// expected-error @+1 {{argument 'x' cannot be in_place: mark the result of that name}}
tally.kernel @k(%x: tensor<?xf32> in_place) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{result 'y' is in_place, but no row argument has that name}}
tally.kernel @k(%x: tensor<?xf32>) -> (y: tensor<?xf32> in_place) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{result 'y' is in_place, so it must have its argument's type, 'tensor<?xf16>'}}
tally.kernel @k(%x: tensor<?xf32>, %y: tensor<?xf16>) -> (y: tensor<?xf32> in_place) {
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{needs a name of letters}}
tally.kernel @"../k"(%x: tensor<?xf32>) -> (x: tensor<?xf32>) {
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>) -> (y: f32) {
  // expected-error @+1 {{gives 'tensor<?xf32>' for result 'y', which is 'f32'}}
  tally.return %x : tensor<?xf32>
}

// -----

tally.kernel @k(%x: tensor<?xf32>) -> (x: tensor<?xf32>, y: f32) {
  // expected-error @+1 {{gives 1 values, but the kernel declares 2 results}}
  tally.return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{this default is out of range for 'i8'}}
tally.kernel @k(%x: tensor<?xf32>, %s: i8 = 200) -> (s: i8) {
  tally.return %s : i8
}

// -----

// expected-error @+1 {{this default is out of range for 'i8' unsigned}}
tally.kernel @k(%x: tensor<?xf32>, %s: i8 unsigned = -1) -> (s: i8) {
  tally.return %s : i8
}

// -----

// expected-error @+1 {{this default is out of range for 'f16'}}
tally.kernel @k(%x: tensor<?xf32>, %s: f16 = 1.0e10) -> (s: f16) {
  tally.return %s : f16
}

// -----

// expected-error @+1 {{must end with tally.return}}
tally.kernel @k(%x: tensor<?xf32>) -> (n: i64) {
  %n = tally.length
}
