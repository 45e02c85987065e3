#ifndef TALLY_RUNTIME_SPLIT_SHARE_H
#define TALLY_RUNTIME_SPLIT_SHARE_H

#include "runtime/split/SplitKernel.h"
#include "runtime/split/Views.h"

namespace tally {

/// One rank's part of a call, and the states of the rounds that have ended.
class Share {
public:
  /// Checks the call as a launch would.
  Share(const Kernel &kernel, Stream &stream, Call call);
  virtual ~Share() = default;

  [[noreturn]] void fail(const std::string &cause) const;
  /// `where` is empty, or names a member.
  void checkWithinRow(uint64_t first, uint64_t count, uint64_t length,
                      const std::string &where) const;

  const Signature &signature() const { return kernel.signature(); }
  bool isTensor(size_t argument) const;
  bool hasLists() const;
  bool isEach() const { return std::holds_alternative<Each>(call.rows); }
  /// What the tensors, or these members of the lists, broadcast to.
  split::Shape shapeOf(size_t member = 0) const;

  unsigned roundsLeft() const { return parts.rounds.size() - round; }
  /// Throws an Error if none is left.
  const SplitKernel::Round &currentRound() const;
  /// `states` has one for each row, and lies in `memory`.
  void endRound(std::byte *states);

  /// Queues the writing of the results, or with `fetches`, waits too.
  virtual std::vector<Scalar> finish(bool fetches);

  void setOrigin(Origin origin);
  /// The arguments less the tensors, which are omitted. Each scalar in memory
  /// has one element and rank 0, or the shape of the rows.
  std::vector<Operand> getScalars() const;
  /// Makes of such arguments those of a join of these states.
  std::vector<Operand> forJoin(std::vector<Operand> scalars,
                               std::vector<Operand> states) const;

  const Kernel kernel;
  const SplitKernel &parts;
  Stream &stream;
  split::Temporaries memory;

  /// Has the arguments that the current round's kernels take.
  Call call;
  /// The caller's, one for each of the kernel's.
  std::vector<Operand> results;
  /// The axes of the tensors that count rows, and those along a row.
  std::vector<size_t> keptAxes, reducedAxes;
  split::Shape shapeOfRows;
  /// The elements that this rank has of each row, or of each member.
  std::vector<uint64_t> counts;
  unsigned round = 0;

protected:
  std::vector<Scalar> runFinish(const Call &call, bool fetches) const;
};

} // namespace tally

#endif // TALLY_RUNTIME_SPLIT_SHARE_H
