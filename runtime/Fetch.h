#ifndef TALLY_RUNTIME_FETCH_H
#define TALLY_RUNTIME_FETCH_H

#include "runtime/Call.h"

namespace tally {

/// Brings the scalar results of one call to the host.
///
/// Their words start out holding a mark, and one that no longer does has been
/// written. That can be seen sooner than the end of the stream's work. A result
/// that equals the mark is simply not seen, and is read after that end.
class Fetch {
public:
  static constexpr uint64_t mark = 0xA5A5'A5A5'A5A5'A5A5;

  /// Throws an Error if the stream cannot be waited for.
  Fetch(Stream &stream, const Signature &signature);

  /// For BindOptions::fetched.
  uint64_t *words() const { return reinterpret_cast<uint64_t *>(memory.get()); }

  /// Waits for all results of the call, which is queued. Puts those that came
  /// here in `values`, and returns their number.
  size_t wait(const BoundCall &call, std::span<Scalar> values) const;

private:
  StreamImpl &stream;
  const std::vector<Parameter> &results;
  Buffer memory;
};

} // namespace tally

#endif // TALLY_RUNTIME_FETCH_H
