// One call whose rows are spread over several ranks. Each rank reduces its
// share, the caller carries the states between them, and each rank finishes:
//
//   CutCall call(kernel, stream, {{myElements}}, {{.first = f, .length = n}});
//   while (call.roundsLeft() != 0)
//     call.advance(gatherFromAllRanks(call.reduce()));
//   std::vector<Scalar> results = call.fetch();

#ifndef TALLY_PARTIAL_H
#define TALLY_PARTIAL_H

#include "tally/Kernel.h"

#include <span>

namespace tally {

/// What CutCall and ShardedCall have in common. The stream and the call's
/// memory must outlive it, and one thread at a time may use it. A member that
/// throws an Error leaves it as it was.
///
/// Ranks pass the same kernel, kind of rows and scalar arguments. Their tensors
/// are their own shares, and may be empty. A rank gets its share of each tensor
/// result, and all of each scalar result.
class SplitCall {
public:
  /// One that was moved from throws an Error when it is used.
  SplitCall(SplitCall &&) noexcept;
  SplitCall &operator=(SplitCall &&) noexcept;

  /// How often states must still be exchanged: at first, once for each stage of
  /// the kernel that reduces.
  unsigned roundsLeft() const;

  /// Once no round is left: as Kernel::launch and Kernel::fetch. Nothing else
  /// writes to the call's results.
  void finish();
  std::vector<Scalar> fetch();

protected:
  explicit SplitCall(std::unique_ptr<class Share> share);
  ~SplitCall();

private:
  friend class CutCall;
  friend class ShardedCall;
  Share &getShare() const;

  std::unique_ptr<Share> owned;
};

/// The state of one round over some ranges of the rows. These bytes can be sent
/// or stored as they are, suit any device, and are checked when they are used.
/// Their number depends on the ranges.
using Partial = std::vector<std::byte>;

/// A rank's elements are those from `first` on, in a row of `length`.
struct Cut {
  uint64_t first = 0;
  uint64_t length = 0;
};

/// For rows that are cut into contiguous ranges, anywhere. The results have the
/// bits of one launch on the whole rows. Its own members wait for the stream.
class CutCall : public SplitCall {
public:
  /// The rows are Whole, Axes or Each. There is one cut, which all rows share,
  /// or for lists one for each member: every rank lists every member, with an
  /// empty tensor if it holds none of it.
  CutCall(const Kernel &kernel, Stream &stream, Call call,
          std::vector<Cut> cuts);

  /// This rank's partial for the current round.
  Partial reduce();

  /// One partial that stands for all of these, which are of the current round,
  /// in any order, and do not overlap. Ranges that meet are joined.
  Partial merge(std::span<const Partial> partials);

  /// Merges partials that cover every element, and so ends the round.
  void advance(std::span<const Partial> partials);
};

/// The ranks' shares count as laid end to end, and their lists as one list.
/// This gives `tally.index`, `tally.length` and `tally.member` their values.
struct Shard {
  /// The elements of a row that lie before this rank's, and all of them.
  uint64_t first = 0;
  uint64_t length = 0;
  /// For lists: the members that lie before this rank's.
  uint64_t firstMember = 0;
};

/// For any other sharding. Each rank's state is one record of a fixed size, in
/// the device's memory, and nothing but `fetch` waits for the stream. Results
/// agree with one launch to rounding, and have the same bits on all ranks that
/// join the same records in the same order.
class ShardedCall : public SplitCall {
public:
  /// The rows are Whole, of tensors or lists, or Axes.
  ShardedCall(const Kernel &kernel, Stream &stream, Call call, Shard shard);

  /// Of the current round. It is a multiple of 8, and the same on all ranks.
  size_t recordBytes() const;

  /// Whether a tensor result depends on `tally.index`, `tally.member` or
  /// `tally.member_start` of its own elements, and so on the Shard.
  bool writesByPosition() const;

  /// Queues the writing of this rank's record, at a multiple of 8 bytes.
  void reduce(void *record);

  /// Queues the joining of `count` records that lie side by side, one from each
  /// rank, and so ends the round. Records are not checked.
  void advance(const void *records, size_t count);
};

} // namespace tally

#endif // TALLY_PARTIAL_H
