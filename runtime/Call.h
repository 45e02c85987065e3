#ifndef TALLY_RUNTIME_CALL_H
#define TALLY_RUNTIME_CALL_H

#include "runtime/Device.h"
#include "runtime/Executable.h"
#include "tally/Call.h"

namespace tally {

/// A call that has passed every check, as the words that plans ask for.
///
/// Dimensions are those of `form`: the rows' first, then the elements', each
/// from the outermost. Operands are the arguments, then the results.
///
/// The members of a list differ, so there the address of a tensor, the extents
/// of the elements and the tensors' strides along them are each the byte offset
/// in `table` of a column, which has a word for each member.
struct BoundCall {
  RowForm form = {};
  uint64_t rows = 1;
  /// Elements in each row of a grid. Otherwise, in the data or the whole list.
  uint64_t count = 0;
  std::vector<uint64_t> argumentAddresses;
  std::vector<uint64_t> argumentBits;
  std::vector<uint64_t> resultAddresses;

  /// These two are empty if the form is flat.
  std::vector<uint64_t> extents = {};
  /// In bytes: for each operand, one for each dimension.
  std::vector<uint64_t> strides = {};

  /// The address of the segments' `rows + 1` offsets, which lie side by side.
  uint64_t offsets = 0;
  /// For a list. It starts with `rows + 1` offsets into the concatenation, then
  /// has each member's position in `form.mixes`, then the columns.
  std::vector<uint64_t> table = {};

  /// Whether the host will wait for the results, which a capture cannot give.
  bool isAwaited = false;
};

/// Throws an Error that names the operand with a wrong type, shape, device or
/// overlap.
BoundCall bind(const Signature &signature, const Call &call,
               const Device &device);

struct BindOptions {
  /// If not null, a scalar result i that is omitted goes to word i here.
  uint64_t *fetched = nullptr;
  /// The call will not run. Its addresses matter only for their alignment, and
  /// its scalar results may be omitted if it has one row.
  bool isSample = false;
  /// While this stream is captured, memory that names no device is taken for
  /// its own: the driver does not yet know what a graph allocates.
  const StreamImpl *stream = nullptr;
  /// The form assumes no more than this.
  Alignment alignment = Alignment::Vector;
};

/// Makes `bound` a flat call with no elements, and keeps its memory. Its words
/// are left for the caller to set.
void reset(BoundCall &bound, const Signature &signature, Alignment alignment);

/// As `bind`, into `bound`, whose memory is used again.
void bindInto(BoundCall &bound, const Signature &signature, const Call &call,
              const Device &device, BindOptions options = {});

/// The shape of a call's tensor results or scalar results, from its arguments
/// and the results that it has. Not for the tensors of a list.
std::vector<uint64_t> resultShape(const Signature &signature, const Call &call,
                                  bool isTensor);

} // namespace tally

#endif // TALLY_RUNTIME_CALL_H
