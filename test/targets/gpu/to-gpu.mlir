// RUN: tally-opt %s --convert-tally-to-gpu | FileCheck %s
// RUN: tally-opt %s --convert-tally-to-gpu | tally-opt --tally-gpu-to-nvvm | FileCheck %s --check-prefix=NVVM --implicit-check-not=__nv_

// An odd number of words gets one more.
// CHECK:      tally.launch @code::@f(%[[WORD:.*]], %[[WORD]])
// CHECK:      gpu.module @code
// CHECK:      gpu.func @f(%[[ADDRESS:[a-z0-9]*]]: i64, %{{.*}}: i64)
// CHECK-SAME:   workgroup(%{{.*}} : memref<2xf64, #gpu.address_space<workgroup>>) kernel
// CHECK-SAME:   known_block_size = array<i32: 64, 1, 1>
// NVVM: llvm.func @f(%{{.*}}: i64) {{.*}}nvvm.kernel
tally.program @k (x: tensor<?xf64>) -> (r: f64) attributes {stateBytes = 0 : i32} {
  tally.plan whole {
    %one = arith.constant 1 : i64
    %zero = arith.constant 0 : i64
    tally.launch @code::@f(%one) groups %one threads 64
    tally.require guard %zero scratch %zero
  }
  builtin.module @code {
    func.func @f(%address: i64) attributes {tally.lanes = 32 : i32, tally.workers = 2 : i32} {
      // The worker's number comes from lane 0, so that it is seen to be uniform.
      // CHECK: gpu.thread_id x
      // CHECK: arith.shrui %{{.*}}, %c5_i64
      // CHECK: gpu.shuffle idx
      // CHECK: tally.view %[[ADDRESS]] : memref<?xf64, #gpu.address_space<global>>
      // NVVM:  llvm.inttoptr %{{.*}} : i64 to !llvm.ptr<1>
      %x = tally.view %address : memref<?xf64>
      %slots = tally.shared : memref<2xf64>
      %worker = tally.id worker
      %i = arith.index_cast %worker : i64 to index
      %mine = memref.load %x[%i] : memref<?xf64>
      // CHECK-COUNT-2: gpu.shuffle xor %{{.*}}, %c8_i32{{.*}} : i32
      // NVVM-COUNT-2:  nvvm.shfl.sync bfly
      %theirs = tally.exchange %mine across 3 : f64
      // NVVM: llvm.intr.sqrt
      %root = math.sqrt %theirs : f64
      memref.store %root, %slots[%i] : memref<2xf64>
      // CHECK: gpu.barrier
      // NVVM:  nvvm.barrier
      tally.barrier
      return
    }
  }
}
