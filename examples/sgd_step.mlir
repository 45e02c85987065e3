// The optimizer step that follows clip_coefficient.mlir. Pass that kernel's
// results `found` and `coefficient` where they lie in device memory, and the host
// never waits. The gradients are still scaled; if any was bad, nothing changes.
tally.kernel @sgd_step(%weights: tensor<?xf32>, %grads: tensor<?xf32>,
                       %found: i1, %coefficient: f32, %rate: f32)
    -> (weights: tensor<?xf32> in_place) {
  %next = tally.map (%w = %weights : tensor<?xf32>, %v = %grads : tensor<?xf32>)
      -> tensor<?xf32> {
    %g = arith.mulf %v, %coefficient : f32
    %change = arith.mulf %g, %rate : f32
    %moved = arith.subf %w, %change : f32
    %kept = arith.select %found, %w, %moved : f32
    tally.yield %kept : f32
  }
  tally.return %next : tensor<?xf32>
}
