// Three fields start from constants. The first depends only on the shape of the
// tree. The second takes in the elements, and the third takes in the second.
tally.kernel @fields_by_size(%x: tensor<?xi32>)
    -> (shape: i32, near: i32, far: i32, sum: i32) {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %ones = tally.map (%v = %x : tensor<?xi32>) -> tensor<?xi32> {
    tally.yield %one : i32
  }
  %all:4 = tally.reduce %ones, %ones, %ones, %x
      : tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32> {
  ^bb0(%a0: i32, %a1: i32, %a2: i32, %a3: i32,
       %b0: i32, %b1: i32, %b2: i32, %b3: i32):
    %tripled = arith.muli %a0, %three : i32
    %c0 = arith.addi %tripled, %b0 : i32
    %mixed = arith.xori %a1, %b3 : i32
    %c1 = arith.addi %mixed, %b1 : i32
    %carried = arith.addi %a2, %b1 : i32
    %c2 = arith.subi %carried, %b2 : i32
    %weighted = arith.muli %a3, %b0 : i32
    %c3 = arith.addi %weighted, %b3 : i32
    tally.yield %c0, %c1, %c2, %c3 : i32, i32, i32, i32
  }
  tally.return %all#0, %all#1, %all#2, %all#3 : i32, i32, i32, i32
}
