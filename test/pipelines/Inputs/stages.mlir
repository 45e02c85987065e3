// Two passes over memory, with bf16 arithmetic and a NaN's sign in sight.
tally.kernel @stages(%x: tensor<?xbf16>) -> (x: tensor<?xbf16> in_place, sum: bf16) {
  %sum = tally.reduce %x : tensor<?xbf16> {
  ^bb0(%a: bf16, %b: bf16):
    %c = arith.addf %a, %b : bf16
    tally.yield %c : bf16
  }
  %y = tally.map (%v = %x : tensor<?xbf16>) -> tensor<?xbf16> {
    %half = arith.constant 0.5 : bf16
    %mixed = math.fma %v, %half, %sum : bf16
    %signed = math.copysign %mixed, %sum : bf16
    tally.yield %signed : bf16
  }
  tally.return %y, %sum : tensor<?xbf16>, bf16
}
