#ifndef TALLY_COMPILER_HOST_PROCESSOR_H
#define TALLY_COMPILER_HOST_PROCESSOR_H

#include <string>
#include <string_view>
#include <vector>

namespace mlir::tally {

/// What gets the most from a processor's memory. See `#tally.schedule`.
struct MemoryHabit {
  unsigned prefetch = 0;
  /// For all the inputs together.
  unsigned streams = 1;
  unsigned bypass = 0;
  /// The most of an input that one trip of a loop should read, or 0 for any.
  unsigned tripBytes = 0;
};

/// By the kind of sweep. The first five are for long, dense rows.
struct MemoryHabits {
  /// Those that only read, by how much of their state follows the tree.
  MemoryHabit anyOrder, lightTree, heavyTree;
  /// Those that write, if none of their state does.
  MemoryHabit inPlace, apart;
  /// Any sweep over short rows, or over the members of a list.
  MemoryHabit manyRows;
  MemoryHabit other;
};

/// Those of a processor, by LLVM's name for it.
MemoryHabits getMemoryHabits(std::string_view name);

/// What host code is generated for, by LLVM's names.
struct Processor {
  /// Bytes in the widest vector register.
  unsigned getVectorBytes() const;

  /// All that tells this processor from another.
  std::string describe() const;

  std::string name;
  /// What code for it may use, in order.
  std::vector<std::string> features;
  /// Where the name does not settle them: "+avx2,-avx512f".
  std::string featureFlags;
};

const Processor &getHost();

/// The host for "cpu", or a level such as "x86-64-v3". Otherwise null.
const Processor *findProcessor(std::string_view target);

} // namespace mlir::tally

#endif // TALLY_COMPILER_HOST_PROCESSOR_H
