// An executable of format version 1, which every release must load and run.
// Inputs/version1.mlir has its source. Never write it again: for a new version,
// add a file.

#ifndef TALLY_TEST_DEPLOYMENT_GOLDEN_H
#define TALLY_TEST_DEPLOYMENT_GOLDEN_H

#include "tally/KernelFile.h"

namespace tally {

std::span<const std::byte> getGoldenBytes();

/// Skips the test, or fails it if the environment has TALLY_REQUIRE_GPU=1.
void reportMissingGpu(const std::string &cause);

/// Runs each kind of call that the file has code for, and checks the results.
void checkGoldenFile(Device &device);

} // namespace tally

#endif // TALLY_TEST_DEPLOYMENT_GOLDEN_H
