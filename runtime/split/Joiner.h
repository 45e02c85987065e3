#ifndef TALLY_RUNTIME_SPLIT_JOINER_H
#define TALLY_RUNTIME_SPLIT_JOINER_H

#include "runtime/split/LaunchRows.h"

namespace tally::split {

/// Holds the states of nodes on the host, and joins them on the device. Joins
/// are noted first and run later, with one launch for all of a depth.
class Joiner {
public:
  /// Stands for the states of one node: one for each row of its strand.
  using Slot = size_t;

  struct Known {
    Node node;
    Slot slot = 0;
  };

  /// For the share's current round.
  explicit Joiner(const CutShare &share);

  /// Makes room for more nodes, in neighbouring slots, and gives the first.
  Slot add(size_t count);
  /// Lasts until more are added.
  std::span<std::byte> statesOf(Slot slot, size_t count = 1);

  Slot join(size_t strand, Slot lower, Slot upper);
  /// The nodes that cover a range, from smaller ones that do.
  std::vector<Slot> cover(size_t strand, Range range, std::vector<Known> known);

  /// Computes the slots that `join` and `cover` gave.
  void run();

  const CutShare &share;
  const StateLayout layout;
  const RowScalars scalars;
  const size_t slotBytes;

private:
  struct Join {
    size_t strand;
    Slot lower, upper, result;
  };

  /// Takes the nodes that make up `node` from the front of `known`.
  Slot build(size_t strand, Node node, std::span<const Known> &known);
  void launch(std::span<const Join> joins);

  Bytes states;
  /// For each slot, how many launches it waits for.
  std::vector<unsigned> depths;
  std::vector<std::vector<Join>> joinsByDepth;
};

} // namespace tally::split

#endif // TALLY_RUNTIME_SPLIT_JOINER_H
