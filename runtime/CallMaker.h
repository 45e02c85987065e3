#ifndef TALLY_RUNTIME_CALLMAKER_H
#define TALLY_RUNTIME_CALLMAKER_H

#include "runtime/bind/Flat.h"
#include "tally/Results.h"

namespace tally::detail {

/// Throws the error again, with the user's line in front.
[[noreturn]] void blame(std::source_location where, const Error &error);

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

  /// Matches arguments that are all plain and have no names. For others, or too
  /// many, it returns false.
  static bool matchPlain(const Signature &signature,
                         std::span<const Argument> arguments,
                         binding::PlainCall &call);

  /// Gives memory to the results that a plain call omits, and queues it.
  /// Returns nothing if one is a tensor, or the call is not plainly right.
  static std::optional<Results> allocateAndLaunch(const Kernel &kernel,
                                                  Stream &stream,
                                                  binding::PlainCall &call);

  /// The type of the first of the kernel's arguments that is in memory.
  static std::optional<DType> findDataType(std::span<const Argument> arguments);

  /// Adds the earlier Results among the arguments to the call's owners.
  static void keepOwners(Call &call, std::span<const Argument> arguments);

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
