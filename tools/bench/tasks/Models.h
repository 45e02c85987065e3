// The shapes of well-known models' parameters, in PyTorch's order.

#ifndef TALLY_TOOLS_BENCH_TASKS_MODELS_H
#define TALLY_TOOLS_BENCH_TASKS_MODELS_H

#include <cstdint>
#include <vector>

namespace tally::bench {

using Shapes = std::vector<std::vector<uint64_t>>;

/// 148 tensors with 124,439,808 elements.
Shapes gpt2Shapes();

/// 161 tensors with 25,557,032 elements.
Shapes resnet50Shapes();

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_TASKS_MODELS_H
