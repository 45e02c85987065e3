// Both forms of PopLibs' check come out of the general lowering.

// RUN: tally-opt %s --tally-to-tile='length=2001 machine="ipu<tiles=2,workers=6,memory=32768,reserve=4096>"' \
// RUN:   | FileCheck %s --check-prefix=ONE

// ONE:      tally.tile_plan length 2001 rounds 1 on #tally.ipu<tiles = 2, workers = 6,
// ONE-NEXT:   tally.tile 0 holds {{\[\[}}0, 1000]]
// ONE-NEXT:   tally.tile 1 holds {{\[\[}}1000, 2001]]
// ONE:        tally.copy 4004 bytes <argument 0 + 4000> to <tile 1 + 0>
// ONE:        tally.copy 4 bytes <constants 0 + 0> to <tile 1 + [[FLAG:[0-9]+]]>
// ONE:        tally.compute_set "sweep"
// ONE:          tally.vertex @code::@k_grains on 1 {{.*}}flag = #tally.place<tile 1 + [[FLAG]]>,
// ONE-SAME:       remWorkerExtras = 1 : i64, remWorkerId = 2 : i64, sizeIn8BytesPerWorker = 83
// ONE:        tally.exchange_step "gather partials"
// ONE:          tally.copy 4 bytes <tile 1 + [[FLAG]]> to <tile 0 +
// ONE:        tally.vertex @code::@k_merge on 0 {count = 2
// ONE:        tally.copy 1 bytes <tile 0 + {{[0-9]+}}> to <result 0 + 0>

// Six workers take interleaved grains, and the flag is only ever set.
// ONE:      func.func @k_grains({{.*}}#tally.field<"flag", in_out>{{.*}} attributes {tally.multi_vertex}
// ONE:        tally.id worker
// ONE:        scf.for {{.*}} step %c12_i64
// ONE:          vector.load {{.*}} {alignment = 8 : i64} : memref<?xf32>, vector<2xf32>
// ONE:        scf.if
// ONE:          %[[ONE:.*]] = arith.extui %true
// ONE:          memref.store %[[ONE]]
// ONE-NOT:    memref.store
// ONE:        return

// RUN: tally-opt %s --tally-to-tile='length=40 mapping="[[[0,7],[20,40]],[[7,20]]]"' \
// RUN:   | FileCheck %s --check-prefix=TWO

// The tile with two intervals gets two plain vertices, on 8-byte-aligned spans.
// TWO:      tally.vertex @code::@k_spans on 0 {arg_x = {{\[\[}}#tally.place<tile 0 + 8>, 7]]
// TWO-NEXT: tally.vertex @code::@k_spans on 0 {arg_x = {{\[\[}}#tally.place<tile 0 + 40>, 20]]
// TWO-NEXT: tally.vertex @code::@k_grains on 1
// TWO:      func.func @k_spans(%{{.*}}: !tally.spans<f32> {{.*}}#tally.field<"partial", output>}) {
// TWO:        tally.span_count
// TWO-NOT:    scf.if
// TWO:        memref.store

// RUN: tally-opt %s --tally-to-tile='length=40 mapping="[[[0,7],[20,40]],[[7,20]]]"' \
// RUN:   --convert-codelets-to-host=checking | FileCheck %s --check-prefix=HOST --implicit-check-not=tally.span

// HOST:      func.func @k_grains(%{{.*}}: i64, %{{.*}}: i64, %[[CONTEXT:.*]]: i64, %[[HOOK:.*]]: (i64, i64, i64, i64) -> i64)
// HOST:        %[[CHECKED:.*]] = func.call_indirect %[[HOOK]](%[[CONTEXT]], %{{.*}}, %c8_i64{{.*}})
// HOST-NEXT:   %[[ARRAY:.*]] = tally.view %[[CHECKED]]
// HOST:        vector.load %[[ARRAY]]

// RUN: sed 's/f32/bf16/g' %s | not tally-opt --tally-to-tile 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: kernel 'k' uses {{.*}}, but a tile machine has no bf{{16}}
// RUN: sed 's/f32/f8E5M2/g' %s | not tally-opt --tally-to-tile 2>&1 | FileCheck %s --check-prefix=FP8
// FP8: error: kernel 'k' uses {{.*}}, but a tile machine has no f8E5M{{2}}

// RUN: not tally-opt %s --tally-to-tile='length=9 mapping="[[[0,4]],[[5,9]]]"' 2>&1 | FileCheck %s --check-prefix=GAP
// GAP: error: the mapping has a gap: element 4 lies on no tile

// RUN: not tally-opt %s --tally-to-tile='length=4611686018427387904 mapping="[[[0,4611686018427387904]]]"' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HUGE
// HUGE: error: the mapping is too large

// RUN: not tally-opt %s --tally-to-tile=mapping=7 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: error: mapping: is not a JSON list, with a list of intervals for each tile

// RUN: not tally-opt %s --tally-to-tile='machine="ipu<tiles=0,workers=6,memory=8,reserve=0>"' 2>&1 | FileCheck %s --check-prefix=MACHINE
// MACHINE: error: expected the machine ipu-mk1, {{.*}}: a machine has 1 to 65536 tiles, not 0

tally.kernel @k(%x: tensor<?xf32>) -> (found: i1) {
  %found = tally.check nan_or_inf %x : tensor<?xf32>
  tally.return %found : i1
}
