#ifndef TALLY_RUNTIME_CALLMAKER_H
#define TALLY_RUNTIME_CALLMAKER_H

#include "tally/Results.h"

namespace tally::detail {

/// Matches Arguments with a signature. What `bind` checks is left to it.
class CallMaker {
public:
  /// Moves from the arguments. `stream` is null if it is not known yet.
  CallMaker(const Kernel &kernel, const Stream *stream,
            std::span<Argument> arguments);

  /// Whether the result is neither in place nor given a place.
  bool isUnplaced(size_t result) const;
  /// Gives those results a shape and a null address.
  void shapeUnplaced();
  /// Gives them memory, and queues the call.
  Results launch(Stream &stream);

  /// The first of the kernel's arguments that is in memory, or null.
  static const Operand *findData(std::span<const Argument> arguments);

  /// The thread's own, so that a warm call need not allocate its vectors.
  Call &call;

private:
  void add(Argument &argument);
  size_t findSlot(const Argument &argument);
  View &shape(size_t result);
  Results allocateUnplaced(Stream &stream);
  [[noreturn]] void fail(const std::string &cause) const;

  const Kernel &kernel;
  const Signature &signature;
  const Stream *knownStream;
  size_t nextArgument = 0, nextResult = 0;
  bool hasRows = false;
};

} // namespace tally::detail

#endif // TALLY_RUNTIME_CALLMAKER_H
