// RUN: tally-opt %s --convert-tally-to-cpu | FileCheck %s
// RUN: tally-opt %s --convert-tally-to-cpu | tally-opt --tally-host-to-llvm | FileCheck %s --check-prefix=LLVM

// CHECK:      func.func @f(%[[ARGUMENTS:.*]]: i64, %[[GROUP:.*]]: i64) {
// CHECK-NEXT: %[[WORDS:.*]] = tally.view %[[ARGUMENTS]] : memref<?xi64>
// CHECK:      %[[ADDRESS:.*]] = memref.load %[[WORDS]]
// CHECK:      memref.alloca() : memref<4xbf16>
// CHECK:      tally.view %[[ADDRESS]]
// CHECK:      arith.index_cast %[[GROUP]]

// LLVM:     llvm.func @f(%{{.*}}: i64, %{{.*}}: i64)
// LLVM-NOT: bf16
// LLVM:     llvm.load %{{.*}} -> vector<4xi16>
// LLVM-NOT: bf16
tally.program @k (x: tensor<?xbf16>) -> (r: bf16) attributes {stateBytes = 0 : i32} {
  builtin.module @code {
    func.func @f(%address: i64) attributes {tally.lanes = 1 : i32, tally.workers = 1 : i32} {
      %x = tally.view %address : memref<?xbf16>
      %copy = tally.shared : memref<4xbf16>
      %group = tally.id group
      %i = arith.index_cast %group : i64 to index
      %v = vector.load %x[%i] : memref<?xbf16>, vector<4xbf16>
      vector.store %v, %copy[%i] : memref<4xbf16>, vector<4xbf16>
      return
    }
  }
}
