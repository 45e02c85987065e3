// No op goes over the row, and one result is just an argument.
tally.kernel @only_scalars(%x: tensor<?xf32>, %a: f64, %b: f64 = 2.5)
    -> (share: f64, same: f64) {
  %n = tally.length
  %count = tally.cast %n : i64 to f64
  %share = arith.divf %b, %count : f64
  tally.return %share, %a : f64, f64
}
