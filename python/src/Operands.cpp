// The steps of an Invocation that read Python's values.

#include "python/src/Invocation.h"
#include "tally/Views.h"

#include <algorithm>

namespace tally::python {

Objects Value::arrays() const {
  if (members)
    return {PySequence_Fast_ITEMS(members.ptr()),
            size_t(PyTuple_GET_SIZE(members.ptr()))};
  static_assert(sizeof(object) == sizeof(PyObject *));
  return {reinterpret_cast<PyObject *const *>(&object), 1};
}

bool isTraced(nb::handle value) {
  static PyObject *const name = PyUnicode_InternFromString(traceHook);
  return _PyType_Lookup(Py_TYPE(value.ptr()), name) != nullptr;
}

std::optional<DType> typeOf(const Operand &operand) {
  if (const auto *view = std::get_if<View>(&operand))
    return view->dtype;
  if (const auto *list = std::get_if<List>(&operand))
    return commonType(*list);
  if (const auto *scalar = std::get_if<Scalar>(&operand))
    return scalar->dtype;
  return std::nullopt;
}

/// The operand as a T. If it was one, its vectors keep their capacity.
template <typename T>
static T &reuseAs(Operand &operand) {
  T *held = std::get_if<T>(&operand);
  return held ? *held : operand.emplace<T>();
}

static bool isGiven(nb::handle value) { return value && !value.is_none(); }

static bool isSequence(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}

/// An iterator is not taken for a list: a second call would find it empty.
static const char *adviseOn(PyObject *value) {
  if (PyDict_Check(value))
    return "; pass list() of its values()";
  if (PyIter_Check(value) || PyDictValues_Check(value))
    return "; pass list() of it";
  return "";
}

/// Raises at the user's line, as other mistakes in a trace do.
static void refuseTraced(std::string_view kernel, const std::string &name,
                         nb::handle value) {
  if (isTraced(value))
    nb::module_::import_("tally._trace.recording")
        .attr("fail")((std::string(kernel) + ": " + name +
                       " is a traced value, which can go into no list and no "
                       "tally.Kernel")
                          .c_str());
}

Place Invocation::readArray(const Value &value, std::optional<size_t> member,
                            nb::handle array, View &view) {
  try {
    Place found = {libraryOf(array)};
    if (found.library) {
      found.device = value.ignoresSign
                         ? found.library->readUpToSign(array, view, kept)
                         : found.library->read(array, view, kept);
      view.device = &deviceAt(found.device);
    }
    return found;
  } catch (const Error &error) {
    fail(nameOf(value, member) + " " + error.what());
  } catch (nb::python_error &error) {
    if (error.matches(errorClass()))
      fail(nameOf(value, member) + " " + nb::str(error.value()).c_str());
    if (!error.matches(PyExc_Exception))
      throw;
    nb::raise_from(error, errorClass(), "%s: %s cannot be read: %S",
                   std::string(kernelName).c_str(),
                   nameOf(value, member).c_str(),
                   nb::borrow(error.value()).ptr());
  }
}

void Invocation::readList(Value &value, List &list) {
  value.members = nb::tuple(value.object);
  Objects members = value.arrays();
  list.resize(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    Place found = readArray(value, i, members[i], list[i]);
    if (!found.library) {
      refuseTraced(kernelName, nameOf(value, i), members[i]);
      fail(nameOf(value, i) + " must be an array, not " +
           describeType(members[i]));
    }
    if (i == 0)
      value.place = found;
    else if (found != value.place)
      fail(nameOf(value, i) + " is " + describe(found) + ", but member 0 is " +
           describe(value.place));
  }
}

Scalar Invocation::readInteger(const Value &value) const {
  PyObject *number = value.object.ptr();
  if (PyBool_Check(number))
    return toScalar(number == Py_True);
  if (int64_t small = 0; nb::try_cast(value.object, small))
    return toScalar(small);
  if (uint64_t large = 0; nb::try_cast(value.object, large))
    return toScalar(large);
  // A float argument may still take it.
  if (double huge = 0; nb::try_cast(value.object, huge))
    return toScalar(huge);
  fail(nameOf(value) + " is too large for any type");
}

void Invocation::read(Value &value, Operand &operand) {
  PyObject *object = value.object.ptr();
  if (object == Py_None) {
    operand = Omitted();
  } else if (PyFloat_CheckExact(object)) {
    operand = toScalar(PyFloat_AS_DOUBLE(object));
  } else if (PyLong_Check(object)) {
    operand = readInteger(value);
  } else if (isSequence(object)) {
    readList(value, reuseAs<List>(operand));
  } else if (PyRange_Check(object)) {
    size_t count = nb::len(object);
    if (!value.object.equal(value.object.type()(count)))
      fail(nameOf(value) + " is a range that does not count 0, 1, 2...");
    operand = indices(count);
  } else {
    value.place =
        readArray(value, std::nullopt, object, reuseAs<View>(operand));
    if (value.place.library)
      return;
    refuseTraced(kernelName, nameOf(value), object);
    if (!PyFloat_Check(object))
      fail(nameOf(value) + " must be an array, a list of arrays or a number, " +
           "not " + describeType(object) + adviseOn(object));
    operand = toScalar(PyFloat_AS_DOUBLE(object));
  }
}

const Operand &Invocation::addArgument(nb::handle object, std::string_view name,
                                       bool ignoresSign) {
  std::vector<Operand> &operands = memory.call.arguments;
  size_t position = memory.arguments.size();
  if (position == operands.size())
    operands.emplace_back();
  Value &value = memory.arguments.emplace_back(Value::Role::Argument, name,
                                               nb::borrow(object));
  value.ignoresSign = ignoresSign;
  read(value, operands[position]);
  return operands[position];
}

Operand Invocation::addOther(nb::handle object, std::string_view name,
                             bool isWritten) {
  Value &value =
      others.emplace_back(Value::Role::Other, name, nb::borrow(object));
  value.isWritten = isWritten;
  Operand operand;
  read(value, operand);
  return operand;
}

void Invocation::reorder(std::span<const unsigned> sources) {
  bool isInOrder = sources.size() == memory.arguments.size();
  for (size_t i = 0; i < sources.size(); ++i)
    isInOrder &= sources[i] == i;
  if (isInOrder)
    return;

  std::vector<Value> values;
  std::vector<Operand> operands;
  for (size_t i = 0; i < sources.size(); ++i) {
    values.push_back(memory.arguments[sources[i]]);
    Operand &operand = memory.call.arguments[sources[i]];
    if (std::ranges::count(sources.subspan(i), sources[i]) > 1)
      operands.push_back(operand);
    else
      operands.push_back(std::move(operand));
  }
  memory.arguments = std::move(values);
  memory.call.arguments = std::move(operands);
}

void Invocation::readRows(const RowOptions &options) {
  rowOptions = options;
  Rows &rows = memory.call.rows;
  if (isGiven(options.axis) + isGiven(options.offsets) + options.each > 1)
    fail("takes only one of axis, offsets and each");
  if (options.keepDims && (isGiven(options.offsets) || options.each))
    fail("keepdims goes with axis, not with offsets or each");

  if (isGiven(options.axis)) {
    auto *held = std::get_if<Axes>(&rows);
    std::vector<int64_t> &axes = (held ? *held : rows.emplace<Axes>()).axes;
    axes.clear();
    auto add = [&](nb::handle axis) {
      if (PyBool_Check(axis.ptr()) || !PyIndex_Check(axis.ptr()))
        fail("axis must be an integer or a tuple of them, not " +
             describeType(axis));
      // What does not fit is clamped, and then found to be out of range.
      axes.push_back(PyNumber_AsSsize_t(axis.ptr(), nullptr));
      if (PyErr_Occurred())
        throw nb::python_error();
    };
    if (isSequence(options.axis) || PyRange_Check(options.axis.ptr()))
      for (nb::handle axis : options.axis)
        add(axis);
    else
      add(options.axis);
  } else if (isGiven(options.offsets)) {
    Operand offsets;
    if (!isSequence(options.offsets) && !PyRange_Check(options.offsets.ptr()))
      offsets = addOther(options.offsets, "offsets");
    if (!std::holds_alternative<View>(offsets))
      fail("offsets must be an array, not " + describeType(options.offsets));
    rows = Segments{std::get<View>(std::move(offsets))};
  } else if (options.each) {
    rows = Each();
  } else {
    rows = Whole();
  }
}

void Invocation::setKernel(const Kernel &chosen, const RowOptions &rows) {
  kernel = &chosen;
  const Signature &signature = chosen.signature();
  Call &call = memory.call;
  call.arguments.resize(memory.arguments.size());
  for (size_t i = 0; i < memory.arguments.size(); ++i)
    if (const Parameter &argument = signature.arguments[i];
        argument.isTensor && !argument.isUnread &&
        PyRange_Check(memory.arguments[i].object.ptr()))
      fail(nameOf(memory.arguments[i]) + " must be an array; a range suits " +
           "only a function marked @tally.kernel");
  call.results.clear();
  call.results.resize(signature.results.size());
  for (const Parameter &result : signature.results) {
    memory.results.emplace_back(Value::Role::Result, result.name).isWritten =
        true;
    if (result.inPlaceOf && *result.inPlaceOf < memory.arguments.size())
      memory.arguments[*result.inPlaceOf].isWritten = true;
  }
  readRows(rows);
}

void Invocation::setOut(size_t result, nb::handle object) {
  if (!isGiven(object))
    return;
  memory.results[result].object = nb::borrow(object);
  read(memory.results[result], memory.call.results[result]);
}

void Invocation::setOut(nb::handle out) {
  if (!isGiven(out))
    return;
  const std::vector<Parameter> &results = kernel->signature().results;
  auto listNames = [&] {
    std::string names;
    for (const Parameter &result : results)
      if (!result.inPlaceOf)
        names += (names.empty() ? "" : ", ") + result.name;
    return names.empty() ? "none" : names;
  };

  if (PyDict_Check(out.ptr())) {
    for (auto [name, object] : nb::borrow<nb::dict>(out)) {
      auto found =
          std::ranges::find(results, nb::str(name).c_str(), &Parameter::name);
      if (found == results.end() || found->inPlaceOf)
        fail(std::string("out names ") + nb::repr(name).c_str() +
             ", but the results that take a place are " + listNames());
      setOut(found - results.begin(), object);
    }
    return;
  }

  bool isTuple = PyTuple_Check(out.ptr());
  size_t given = isTuple ? PyTuple_GET_SIZE(out.ptr()) : 1;
  if (given != countReturned())
    fail("out has " + std::to_string(given) +
         (given == 1 ? " place" : " places") +
         ", but the results that take one are " + listNames());
  for (size_t i = 0, next = 0; i < results.size(); ++i)
    if (!results[i].inPlaceOf)
      setOut(i, isTuple ? PyTuple_GET_ITEM(out.ptr(), next++) : out);
}

} // namespace tally::python
