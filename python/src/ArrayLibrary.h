// What Tally needs of NumPy, PyTorch and the other makers of arrays. All of it
// is used with the GIL held.

#ifndef TALLY_PYTHON_SRC_ARRAYLIBRARY_H
#define TALLY_PYTHON_SRC_ARRAYLIBRARY_H

#include "python/src/Bindings.h"
#include "tally/Call.h"
#include "tally/Device.h"

#include <optional>
#include <span>

namespace tally::python {

/// A GPU's ordinal, or `host`.
using DeviceNumber = int;
inline constexpr DeviceNumber host = -1;

Device &deviceAt(DeviceNumber number);

using Objects = std::span<PyObject *const>;

/// Errors from here are worded to follow an operand's name: "is sparse".
class ArrayLibrary {
public:
  /// For messages: "a NumPy array".
  const char *const noun;
  /// Whether its arrays may join a call on another library's.
  bool isGuest = false;
  /// Whether `read` gives only shapes, and XLA must run the call.
  bool hasNoAddresses = false;
  /// Whether `pick` costs less than `allocate`.
  bool picksScalars = false;

  /// Sets all of `view` but its device, and keeps its vectors' capacity. What
  /// must live as long as the view, other than the array, is added to `kept`.
  virtual DeviceNumber read(nb::handle array, View &view,
                            std::vector<nb::object> &kept) = 0;

  /// The same, but it takes a lazily negated array too, and so may be faster.
  virtual DeviceNumber readUpToSign(nb::handle array, View &view,
                                    std::vector<nb::object> &kept) {
    return read(array, view, kept);
  }

  /// A new dense array of the view's type and shape. Sets the view's address.
  virtual nb::object allocate(DeviceNumber device, View &view) = 0;

  /// An array of rank 0 that lies on one element of a vector from `allocate`.
  virtual nb::object pick(nb::handle vector, size_t index) {
    return vector[nb::int_(index)];
  }

  /// A result from `allocate`, once it is written, as the user expects it.
  virtual nb::object present(nb::object result, const View &) { return result; }

  /// The native handle of the stream on which the library now queues its work.
  virtual void *currentStream(DeviceNumber) { return nullptr; }

  /// Makes a GPU's stream wait for work on these arrays in other streams.
  virtual void orderBefore(Objects, Stream &) {}

  /// The first of these arrays whose derivative autograd is now tracking.
  virtual std::optional<size_t> findDifferentiated(Objects) {
    return std::nullopt;
  }

  /// Tells autograd that an array, or each of a tuple, has changed.
  virtual void markWritten(nb::handle) {}

protected:
  explicit ArrayLibrary(const char *noun) : noun(noun) {}
  /// Libraries last as long as the process: at its end Python is gone.
  ~ArrayLibrary() = default;
};

// Each imports its library, so ask only once one of its arrays has been seen.

ArrayLibrary &numPy();
ArrayLibrary &pyTorch();
ArrayLibrary &cuPy();
ArrayLibrary &jax();
/// Whatever else has `__dlpack__`.
ArrayLibrary &dlPackProducers();

/// What kind of array this is, or null if it is none. Throws for the kinds
/// whose memory does not hold their values.
ArrayLibrary *libraryOf(nb::handle value);

/// Where an array is.
struct Place {
  /// Null for a value that is no array.
  ArrayLibrary *library = nullptr;
  DeviceNumber device = host;

  bool operator==(const Place &) const = default;
};

/// "a PyTorch tensor on cuda:0"
std::string describe(Place place);

/// The stream that a call on arrays of this place is queued on.
Stream &currentStream(Place place);

/// A function of the module tally._arrays.
nb::object importHelper(const char *name);

/// The one T of the process. A static's guard would deadlock if T's constructor
/// let another thread take the GIL, as any call to Python may.
template <typename T>
T &makeOnce() {
  static T *instance = nullptr;
  if (!instance) {
    auto made = std::make_unique<T>();
    if (!instance)
      instance = made.release();
  }
  return *instance;
}

/// A string for quick look-ups of an attribute.
inline nb::object intern(const char *name) {
  return nb::steal(PyUnicode_InternFromString(name));
}

inline bool isTrue(nb::handle value) {
  return !value.is(Py_False) && bool(nb::bool_(value));
}

/// For messages: "str", or "None".
std::string describeType(nb::handle value);

nb::tuple toTuple(std::span<const uint64_t> shape);

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_ARRAYLIBRARY_H
