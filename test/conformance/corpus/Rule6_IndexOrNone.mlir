// -1 lies below every index if signed, and above every index if unsigned.
// each $OP: maxsi maxui minsi minui
tally.kernel @index_or_none(%x: tensor<?xi16>) -> (zero: i64, nonzero: i64) {
  %none = arith.constant -1 : i64
  %zero = arith.constant 0 : i16
  %zeros, %others = tally.map (%v = %x : tensor<?xi16>)
      -> (tensor<?xi64>, tensor<?xi64>) {
    %i = tally.index
    %is_zero = arith.cmpi eq, %v, %zero : i16
    %if_zero = arith.select %is_zero, %i, %none : i64
    %if_other = arith.select %is_zero, %none, %i : i64
    tally.yield %if_zero, %if_other : i64, i64
  }
  %all:2 = tally.reduce %zeros, %others : tensor<?xi64>, tensor<?xi64> {
  ^bb0(%a0: i64, %a1: i64, %b0: i64, %b1: i64):
    %c0 = arith.$OP %a0, %b0 : i64
    %c1 = arith.$OP %a1, %b1 : i64
    tally.yield %c0, %c1 : i64, i64
  }
  tally.return %all#0, %all#1 : i64, i64
}
