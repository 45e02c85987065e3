// The combiner keeps its first operand, so nothing uses the merged state, while
// the same pass still writes a row.
tally.kernel @only_init_counts(%x: tensor<?xf32>, %start: f32)
    -> (y: tensor<?xf32>, first: f32) {
  %first = tally.reduce %x init(%start) : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    tally.yield %a : f32
  }
  tally.return %x, %first : tensor<?xf32>, f32
}
