#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace conformance {

using Tuple = llvm::SmallVector<uint64_t, 4>;
using Element = llvm::function_ref<Tuple(uint64_t)>;
using Combiner = llvm::function_ref<Tuple(const Tuple &, const Tuple &)>;

/// Joins `init` and the elements of a list with members of these lengths, if
/// there are any, by rules 5 and 6. A plain row is a list of one.
std::optional<Tuple> reduceList(const std::optional<Tuple> &init,
                                llvm::ArrayRef<uint64_t> lengths,
                                Element element, Combiner combine);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_TREE_H
