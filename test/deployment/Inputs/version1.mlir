// The source of version1.tally, which was written once, by:
//
//   tally compile version1.mlir --emit executable -o version1.tally \
//     --target x86-64-v3,sm_75 --alignment element \
//     --form 'grid rowRank=1 steppings=across,strided,across,across' \
//     --form 'segments rowRank=1' --form 'list mixes=i16:i16,i32:i32'
tally.kernel @scale_sum(%x: tensor<?xi32>, %scale: i32 = 2)
    -> (x: tensor<?xi32> in_place, sum: i32) {
  %scaled = tally.map (%v = %x : tensor<?xi32>) -> tensor<?xi32> {
    %product = arith.muli %v, %scale : i32
    tally.yield %product : i32
  }
  %zero = arith.constant 0 : i32
  %sum = tally.reduce %scaled init(%zero) : tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %both = arith.addi %a, %b : i32
    tally.yield %both : i32
  }
  tally.return %scaled, %sum : tensor<?xi32>, i32
}
