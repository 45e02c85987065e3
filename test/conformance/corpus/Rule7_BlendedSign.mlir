// As Rule7_BlendedBits, with the masks that copysign becomes.
// each $F: f32 f64
tally.kernel @blended_sign(%a: tensor<?x$F>, %c: tensor<?xi1>) -> (result: tensor<?x$F>) {
  %result = tally.map (%x = %a : tensor<?x$F>, %k = %c : tensor<?xi1>) -> tensor<?x$F> {
    %whole = math.trunc %x : $F
    %signed = math.copysign %x, %whole : $F
    %picked = arith.select %k, %whole, %signed : $F
    tally.yield %picked : $F
  }
  tally.return %result : tensor<?x$F>
}
