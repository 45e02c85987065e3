tally.kernel @sum(%x: tensor<?xf32>) -> (total: f32)
    attributes {rows = #tally.rows<ROWS>} {
  %total = tally.reduce %x : tensor<?xf32> {
  ^bb0(%a: f32, %b: f32):
    %s = arith.addf %a, %b : f32
    tally.yield %s : f32
  }
  tally.return %total : f32
}
