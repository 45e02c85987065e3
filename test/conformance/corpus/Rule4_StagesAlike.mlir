// Each check starts from the one before, so each is a stage. Their sweeps are
// alike, and the last stage needs what all of them found.
tally.kernel @stages_alike(%x: tensor<?xf32>) -> (found: i1, count: i64) {
  %first = tally.check nan_or_inf %x : tensor<?xf32>
  %true = arith.constant true
  %clean = arith.xori %first, %true : i1
  %second = tally.check nan_or_inf %x init(%first) : tensor<?xf32>
  %either = arith.xori %second, %clean : i1
  %flags = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xi64> {
    %flag = tally.cast %either : i1 to i64
    tally.yield %flag : i64
  }
  %count = tally.reduce %flags : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %second, %count : i1, i64
}
