// Ops at their types, as "arith.extf f16 f32": the name, the type of the last
// operand if there is one, and that of the result.

#ifndef TALLY_TEST_CONFORMANCE_IR_CENSUS_H
#define TALLY_TEST_CONFORMANCE_IR_CENSUS_H

#include <set>
#include <string>
#include <vector>

namespace conformance {

/// The scalar ops that a kernel may hold. They are found by offering the
/// verifier every op of the dialects that it knows, at every builtin type.
std::set<std::string> admittedOps();

/// The ops of these kernels on which a result depends.
std::set<std::string> liveOps(const std::vector<std::string> &texts);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_IR_CENSUS_H
