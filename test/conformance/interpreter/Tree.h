#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace conformance {

using Tuple = llvm::SmallVector<uint64_t, 4>;
using Element = llvm::function_ref<Tuple(uint64_t)>;
using Combiner = llvm::function_ref<Tuple(const Tuple &, const Tuple &)>;

/// Joins `init` and the elements of a row by rule 5, if there are any.
std::optional<Tuple> reduceRow(const std::optional<Tuple> &init,
                               uint64_t length, Element element,
                               Combiner combine);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H
