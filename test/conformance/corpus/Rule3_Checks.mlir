// each $T: f8E4M3FN f8E5M2 f16 bf16 f32 f64
tally.kernel @checks(%x: tensor<?x$T>, %before: i1 = false)
    -> (either: i1, nan: i1, inf: i1) {
  %either = tally.check nan_or_inf %x init(%before) : tensor<?x$T>
  %nan = tally.check nan %x : tensor<?x$T>
  %inf = tally.check inf %x : tensor<?x$T>
  tally.return %either, %nan, %inf : i1, i1, i1
}
