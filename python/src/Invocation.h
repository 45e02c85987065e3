#ifndef TALLY_PYTHON_SRC_INVOCATION_H
#define TALLY_PYTHON_SRC_INVOCATION_H

#include "python/src/ArrayLibrary.h"
#include "tally/Kernel.h"

namespace tally::python {

/// How a call finds its rows, in NumPy's words. A handle may be null or None.
struct RowOptions {
  nb::handle axis = {};
  bool keepDims = false;
  nb::handle offsets = {};
  bool each = false;
};

/// An operand as Python gave it.
struct Value {
  enum class Role : uint8_t { Argument, Result, Other };

  Role role = Role::Argument;
  std::string_view name = {};
  /// Null for a result that has no place yet.
  nb::object object = {};
  /// For a list: a tuple of its members, which no other thread can change.
  nb::object members = {};
  Place place = {};
  bool isWritten = false;
  /// Whether the call does the same for the negated array.
  bool ignoresSign = false;
  /// Whether it is one array that this call allocated.
  bool isNew = false;

  /// The array, or the list's members.
  Objects arrays() const;
};

/// One call of a kernel on Python's values. Its steps go in this order:
///
///   Invocation invocation("sum", memory);
///   DType dtype = *typeOf(invocation.addArgument(x, "x"));
///   invocation.setKernel(lib::sum.of(dtype), rows);
///   invocation.setOut(out);
///   invocation.launch();
///   return invocation.returned();
///
/// Names and the kernel must outlive it.
class Invocation {
public:
  /// What calls of one function hand on to each other, so that a warm call
  /// allocates nothing. Calls that overlap may share one.
  struct Memory {
    Call call;
    std::vector<Value> arguments, results;
  };

  Invocation(std::string_view kernelName, Memory &spare);
  Invocation(const Invocation &) = delete;
  Invocation &operator=(const Invocation &) = delete;
  ~Invocation();

  /// Reads the next argument. None is Omitted, a number a Scalar, an array or a
  /// `range` a View, and a list or tuple a List. The result is valid until the
  /// next step.
  const Operand &addArgument(nb::handle value, std::string_view name,
                             bool ignoresSign = false);

  Place placeOf(size_t argument) const {
    return memory.arguments[argument].place;
  }

  /// Makes argument i the one that was added as number `sources[i]`.
  void reorder(std::span<const unsigned> sources);

  /// The kernel must have at least as many arguments as were added.
  void setKernel(const Kernel &kernel, const RowOptions &rows);

  /// `out` is None, one place, a tuple with a place or None for each result
  /// that is not in place, or a dict by name. A Python list is one place.
  void setOut(nb::handle out);
  void setOut(size_t result, nb::handle place);

  /// Allocates the results that have no place, and queues the call without the
  /// GIL: on `stream`, a native handle, or else on the arrays' current stream.
  void launch(std::optional<void *> stream = std::nullopt);

  /// The caller's own object if the result is in place or was given a place.
  nb::object result(size_t position) const;
  /// The results that are not in place: None, the only one, or a tuple.
  nb::object returned() const;

  /// In place of `launch`, for Kernel::preload and its like: gives the results
  /// that have no place a shape alone.
  Stream &prepareSample();

  // The steps of `launch`, for those who queue something else.

  /// Reads an operand that is not the kernel's. Call it before `prepare`.
  Operand addOther(nb::handle value, std::string_view name,
                   bool isWritten = false);
  /// Checks the operands against each other and against autograd. Refuses JAX's
  /// arrays, which have no addresses.
  Stream &prepare(std::optional<void *> stream = std::nullopt);
  /// Gives new memory to the results that are not in place and have no place.
  void allocateResults();
  /// A new dense array of the call's kind and device, with the view's type and
  /// shape. Sets the view's address and device.
  nb::object allocate(View &view);
  /// Bumps the versions of the tensors that were written.
  void markWritten();

  Call &call() { return memory.call; }

  /// Throws an Error that starts with the kernel's name.
  [[noreturn]] void fail(const std::string &cause) const;

private:
  /// Visits the values that the caller gave as arrays or as lists of some.
  template <typename Visit>
  void forEachArray(Visit visit);
  /// Null if the value is no argument of the kernel.
  const Parameter *argumentOf(const Value &value) const;
  const Operand &operandOf(const Value &argument) const {
    return memory.call.arguments[&argument - memory.arguments.data()];
  }

  void read(Value &value, Operand &operand);
  void readList(Value &value, List &list);
  Place readArray(const Value &value, std::optional<size_t> member,
                  nb::handle array, View &view);
  Scalar readInteger(const Value &value) const;
  void readRows(const RowOptions &rows);

  bool isScalarOnHost(const Value &value) const;
  void passByValue(Value &value);
  void settlePlace();
  void checkAutograd();
  Stream &prepareStream(std::optional<void *> handle);
  void launchThroughXla();

  bool isUnplaced(size_t result) const;
  size_t countReturned() const;
  const List *findList() const;
  std::vector<uint64_t> keptDimensions(size_t result) const;
  List shapeMembers(size_t result, size_t count) const;
  /// Gives an unplaced result a view, or a list of them, with no address.
  Operand &shapeResult(size_t position);
  void shapeResults();
  /// The view of a result that is shaped, has rank 0 and is still unplaced.
  View *findUnplacedScalar(size_t position);
  void allocateScalarsTogether(size_t first);
  void allocateResult(size_t position);

  std::string nameOf(const Value &value,
                     std::optional<size_t> member = std::nullopt) const;

  std::string_view kernelName;
  Memory &spare;
  Memory memory;
  std::vector<Value> others;
  std::vector<nb::object> kept;
  const Kernel *kernel = nullptr;
  RowOptions rowOptions;
  /// Where the call runs.
  Place place;
};

/// A value that is being traced has this method, which records a call of the
/// library.
inline constexpr const char *traceHook = "__tally_function__";
bool isTraced(nb::handle value);

/// The type of a Scalar or a View, or the common type of a List.
std::optional<DType> typeOf(const Operand &operand);

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_INVOCATION_H
