// Results that feed a later map, a later combiner and a later `init`, while the
// row that all stages read is also overwritten.
tally.kernel @three_stages(%x: tensor<?xi16>)
    -> (x: tensor<?xi16> in_place, peak: i16, hash: i16, total: i16) {
  %peak = tally.reduce %x : tensor<?xi16> {
  ^bb0(%a: i16, %b: i16):
    %c = arith.maxui %a, %b : i16
    tally.yield %c : i16
  }
  %hash = tally.reduce %x : tensor<?xi16> {
  ^bb0(%a: i16, %b: i16):
    %salted = arith.xori %a, %peak : i16
    %c = arith.subi %salted, %b : i16
    tally.yield %c : i16
  }
  %squares, %shifted = tally.map (%v = %x : tensor<?xi16>)
      -> (tensor<?xi16>, tensor<?xi16>) {
    %square = arith.muli %v, %v : i16
    %mixed = arith.xori %v, %hash : i16
    tally.yield %square, %mixed : i16, i16
  }
  %total = tally.reduce %shifted init(%peak) : tensor<?xi16> {
  ^bb0(%a: i16, %b: i16):
    %c = arith.addi %a, %b : i16
    tally.yield %c : i16
  }
  tally.return %squares, %peak, %hash, %total : tensor<?xi16>, i16, i16, i16
}
