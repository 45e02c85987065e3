// Combiners that only pick a side. What they pick keeps its bits, even a NaN.
tally.kernel @one_side(%x: tensor<?xf16>) -> (first: f16, second: f16) {
  %first, %second = tally.reduce %x, %x : tensor<?xf16>, tensor<?xf16> {
  ^bb0(%a0: f16, %a1: f16, %b0: f16, %b1: f16):
    tally.yield %a0, %b1 : f16, f16
  }
  tally.return %first, %second : f16, f16
}
