// RUN: tally-opt %s --split-input-file --verify-diagnostics

// Schedules that no target can run.

// expected-error @+1 {{the vector bits of a step must be its lowest}}
module attributes {tally.test = #tally.schedule<step = [unroll 1, vector 2], edge = []>} {}

// -----

// expected-error @+1 {{a step has at most 6 vector bits}}
module attributes {tally.test = #tally.schedule<step = [vector 7], edge = []>} {}

// -----

// expected-error @+1 {{vectors hold elements or rows, not both}}
module attributes {tally.test = #tally.schedule<step = [vector 2], edge = [], rows = [vector 2]>} {}

// -----

// expected-error @+1 {{only the bits of rows can select a worker}}
module attributes {tally.test = #tally.schedule<step = [worker 2], edge = []>} {}

// -----

// expected-error @+1 {{the bits of rows select a vector, then a lane, then a worker}}
module attributes {tally.test = #tally.schedule<step = [], edge = [], rows = [worker 1, lane 1]>} {}

// -----

// expected-error @+1 {{a tier has no more lane bits than the step}}
module attributes {tally.test = #tally.schedule<step = [lane 1], edge = [lane 1], tiers = [[lane 2]]>} {}

// -----

// expected-error @+1 {{the edge has 3 bits, more than the step's 2}}
module attributes {tally.test = #tally.schedule<step = [loop 2], edge = [loop 3]>} {}

// -----

// expected-error @+1 {{a layout unrolls at most 8 bits}}
module attributes {tally.test = #tally.schedule<step = [unroll 9], edge = []>} {}

// -----

// expected-error @+1 {{step and edge must have as many lane bits}}
module attributes {tally.test = #tally.schedule<step = [lane 5], edge = []>} {}

// -----

// expected-error @+1 {{a step has lane bits or vector bits, not both}}
module attributes {tally.test = #tally.schedule<step = [vector 1, lane 5], edge = [lane 5]>} {}

// -----

// expected-error @+1 {{groups must be a power of two, not 3}}
module attributes {tally.test = #tally.schedule<step = [], edge = [], groups = 3>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @+1 {{a layout has at most 14 bits}}
module attributes {tally.test = #tally.schedule<step = [loop 15], edge = []>} {}

// -----

// expected-error @+2 {{failed to parse}}
// expected-error @+1 {{expected vector, unroll, lane, loop or worker, not 'warp'}}
module attributes {tally.test = #tally.schedule<step = [warp 5], edge = []>} {}
