#ifndef TALLY_COMPILER_PIPELINES_PIPELINES_H
#define TALLY_COMPILER_PIPELINES_PIPELINES_H

#include "compiler/lowering/Passes.h"

namespace mlir::tally {

struct PipelineOptions {
  Alignment alignment = Alignment::Vector;
  /// The text of a schedule for every sweep, or empty for the target's own.
  std::string schedule;
  /// Of the CPU's vector registers, or 0 for the host's.
  unsigned vectorBytes = 0;
  /// Whether the GPU converts fp8 itself.
  bool nativeFloat8 = false;
};

/// How every pipeline starts.
void buildFusionPipeline(OpPassManager &passes);

// A pass leaves alone what is past its level, so a pipeline resumes from the
// output of any of its passes.
void buildNVVMPipeline(OpPassManager &passes, const PipelineOptions &options);
void buildCpuPipeline(OpPassManager &passes, const PipelineOptions &options);

/// Every dialect that a pipeline reads or writes.
void registerDialects(DialectRegistry &registry);

/// Names the passes and pipelines for the command line.
void registerPassesAndPipelines();

} // namespace mlir::tally

#endif // TALLY_COMPILER_PIPELINES_PIPELINES_H
