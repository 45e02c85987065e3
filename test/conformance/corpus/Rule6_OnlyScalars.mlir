// No op goes over the row, and one result is just an argument.
// each $T: f32 f64
tally.kernel @only_scalars(%x: tensor<?xf32>, %a: $T, %b: $T = 2.5)
    -> (share: $T, same: $T) {
  %n = tally.length
  %count = tally.cast %n : i64 to $T
  %share = arith.divf %b, %count : $T
  tally.return %share, %a : $T, $T
}
