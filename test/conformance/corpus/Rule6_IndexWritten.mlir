// A row that is never read still gives the length.
tally.kernel @index_written(%x: tensor<?xi8>)
    -> (indices: tensor<?xi64>, last: i64) {
  %indices = tally.map (%v = %x : tensor<?xi8>) -> tensor<?xi64> {
    %i = tally.index
    tally.yield %i : i64
  }
  %last = tally.reduce %indices : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.maxsi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %indices, %last : tensor<?xi64>, i64
}
