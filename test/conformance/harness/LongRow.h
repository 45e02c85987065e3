#ifndef TALLY_TEST_CONFORMANCE_HARNESS_LONGROW_H
#define TALLY_TEST_CONFORMANCE_HARNESS_LONGROW_H

#include "test/conformance/harness/Subject.h"

namespace conformance {

/// A row of bytes on a device that is too long to hold as an Array.
class LongRow {
public:
  LongRow(tally::Stream &stream, uint64_t length, int8_t filler);

  void set(uint64_t index, int8_t value);
  int8_t get(uint64_t index) const;

  /// A dense array of bytes, from this one on.
  tally::View view(DType dtype, Array shape, uint64_t first = 0) const;

  /// The results of a kernel whose only row is the first `length` of these
  /// bytes. A result that is in place comes back empty.
  Arrays run(const Subject &subject, uint64_t length);

private:
  tally::Stream &stream;
  tally::Buffer memory;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_LONGROW_H
