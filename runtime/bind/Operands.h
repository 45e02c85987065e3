#ifndef TALLY_RUNTIME_BIND_OPERANDS_H
#define TALLY_RUNTIME_BIND_OPERANDS_H

#include "runtime/Call.h"

#include <utility>

namespace tally::binding {

using Shape = std::vector<uint64_t>;

std::string toString(const Shape &shape);

/// Nothing if the count does not fit in 64 bits.
inline std::optional<uint64_t> countElements(const Shape &shape) {
  uint64_t count = 1;
  bool overflows = false;
  for (uint64_t extent : shape) {
    if (extent == 0)
      return 0;
    overflows |= __builtin_mul_overflow(count, extent, &count);
  }
  return overflows ? std::nullopt : std::optional(count);
}

inline uint64_t addressOf(const View &view) {
  return reinterpret_cast<uintptr_t>(view.data);
}

/// Drops what lies above the value, and makes a bool 0 or 1.
inline uint64_t canonicalBits(Scalar scalar) {
  uint64_t bits =
      scalar.bits & (UINT64_MAX >> (64 - 8 * bytesOf(scalar.dtype)));
  return scalar.dtype == DType::Bool ? bits != 0 : bits;
}

inline uint64_t magnitude(int64_t stride) {
  return stride < 0 ? -static_cast<uint64_t>(stride) : stride;
}

/// Calls `visit(axis, extent, stride)` from the innermost axis of a view out.
template <typename Visit>
void forEachAxis(const View &view, Visit visit) {
  uint64_t dense = bytesOf(view.dtype);
  for (size_t axis = view.shape.size(); axis-- > 0; dense *= view.shape[axis])
    visit(axis, view.shape[axis],
          view.strides.empty() ? static_cast<int64_t>(dense)
                               : view.strides[axis]);
}

/// Whether a view's elements lie side by side in row-major order.
inline bool isDense(const View &view) {
  uint64_t dense = bytesOf(view.dtype);
  for (size_t axis = view.strides.size(); axis-- > 0; dense *= view.shape[axis])
    if (view.shape[axis] != 1 && std::cmp_not_equal(view.strides[axis], dense))
      return false;
  return true;
}

/// If counts and addresses are below this, no size or end can overflow.
inline constexpr uint64_t plainLimit = uint64_t{1} << 58;

/// The number of elements of a dense view of a known type, if that is below
/// `plainLimit`. Otherwise 0.
inline uint64_t countIfDense(const View &view) {
  const uint64_t *shape = view.shape.data();
  const int64_t *strides = view.strides.empty() ? nullptr : view.strides.data();
  if (strides && view.strides.size() != view.shape.size())
    return 0;
  uint64_t count = 1, bytes = bytesOf(view.dtype);
  for (size_t axis = view.shape.size(); axis-- > 0;)
    if ((strides && uint64_t(strides[axis]) != count * bytes &&
         shape[axis] != 1) ||
        __builtin_mul_overflow(count, shape[axis], &count))
      return 0;
  return count < plainLimit ? count : 0;
}

/// An operand or a member of one. The offsets follow the results.
struct Slot {
  static constexpr size_t noMember = SIZE_MAX;

  unsigned operand = 0;
  size_t member = noMember;
};

/// The bytes from a view's lowest element to the end of its highest.
struct Region {
  uint64_t begin = 0;
  uint64_t end = 0;
  const View *view = nullptr;
  Slot slot;
  /// If so, it cannot overlap itself.
  bool isKnownDense = false;
};

/// The operands of a call, and the checks that each needs by itself. Text is
/// built only on the way to an error.
class Operands {
public:
  struct Entry {
    const Parameter *parameter = nullptr;
    /// What was passed. An in-place result has none of them.
    const View *view = nullptr;
    const List *list = nullptr;
    const Scalar *scalar = nullptr;
    /// The operand whose memory this is: itself, unless it is in place.
    unsigned owner = 0;
    /// A result, or an argument that one is written over.
    bool isWritten = false;
    /// A scalar result that was omitted, for which `view` was made up.
    bool isFetched = false;
  };

  /// Pairs the operands with the parameters. Both must outlive their use here.
  void reset(const Signature &signature, const Call &call);

  /// Checks that each operand is of the right sort, admits the tensors that are
  /// views, and fills in the scalars that are passed by value.
  void check(const Device &device, BindOptions options, BoundCall &bound);

  /// Checks a view's device and addresses, notes its region, and returns the
  /// number of its elements.
  uint64_t admit(Slot slot, const View &view);
  /// The same, quickly, for a dense view of a known type that is plainly right.
  /// For any other it does nothing, and returns 0.
  [[gnu::always_inline]] uint64_t admitIfDense(Slot slot, const View &view) {
    uint64_t count = countIfDense(view), address = addressOf(view);
    const Entry &entry = entries[slot.operand];
    if (count == 0 || address == 0 || address >= plainLimit ||
        (view.isReadOnly && entry.isWritten) || entry.parameter->isUnread ||
        options.isSample || (view.device && view.device != device))
      return 0;
    if (!view.device)
      checkMemory(slot, view);
    regions.push_back(
        {address, address + count * bytesOf(view.dtype), &view, slot, true});
    return count;
  }

  void checkType(Slot slot, DType passed) const;
  [[noreturn]] void fail(Slot slot, const std::string &cause) const;
  [[noreturn]] void fail(const std::string &cause) const;
  std::string describe(Slot slot) const;

  unsigned size() const { return entries.size(); }
  const Entry &operator[](unsigned operand) const { return entries[operand]; }
  bool isResult(unsigned operand) const {
    return operand >= signature->arguments.size() && operand < size();
  }
  bool isWritten(unsigned operand) const {
    return operand < size() && entries[operand].isWritten;
  }
  /// Whether a tensor gives the call its shape and nothing else.
  bool isUnused(unsigned operand) const {
    return operand < size() && entries[operand].parameter->isUnread &&
           !entries[operand].isWritten;
  }
  bool isTensor(unsigned operand) const {
    return entries[operand].parameter->isTensor;
  }
  /// A tensor's view, or one member of its list.
  const View &viewOf(Slot slot) const {
    const Entry &entry = entries[entries[slot.operand].owner];
    return entry.list ? (*entry.list)[slot.member] : *entry.view;
  }
  Slot offsetsSlot() const { return {size()}; }

  /// The tensor operands that were passed: so no result that is in place.
  const std::vector<unsigned> &tensors() const { return passedTensors; }
  bool hasLists() const {
    return !passedTensors.empty() && entries[passedTensors[0]].list;
  }
  /// Whether the host can read the operands' memory now.
  bool areReadable() const { return device->isHost() && !options.isSample; }

  /// Of the views that were admitted and have elements.
  std::vector<Region> regions;

private:
  void checkCount(const char *noun, size_t passed, size_t declared) const;
  void checkTensor(unsigned operand) const;
  void checkScalar(unsigned operand, BoundCall &bound);
  uint64_t bitsOf(unsigned operand) const;
  void checkMemory(Slot slot, const View &view);

  const Signature *signature = nullptr;
  const Device *device = nullptr;
  BindOptions options;
  /// Set once a capture is found to excuse an address.
  bool trustsAddresses = false;
  std::vector<Entry> entries;
  std::vector<unsigned> passedTensors;
  std::vector<View> fetchedViews;
};

} // namespace tally::binding

#endif // TALLY_RUNTIME_BIND_OPERANDS_H
