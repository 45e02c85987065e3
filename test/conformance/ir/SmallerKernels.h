#ifndef TALLY_TEST_CONFORMANCE_IR_SMALLERKERNELS_H
#define TALLY_TEST_CONFORMANCE_IR_SMALLERKERNELS_H

#include <string>
#include <vector>

namespace conformance {

/// Valid kernels that are one edit smaller than this one, with the larger cuts
/// first. They compute something else, but their operands keep their names.
std::vector<std::string> smallerKernels(const std::string &text);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_IR_SMALLERKERNELS_H
