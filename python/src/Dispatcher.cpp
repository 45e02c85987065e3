// The warm call of a function marked @tally.kernel: it reads the arguments
// once, and finds the kernel for their types with one lookup.

#include "python/src/Invocation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tally::python {
namespace {

/// As `Kind` in tally/_trace/tracer.py, which never sees the last.
enum class Kind : uint8_t { Nothing, Number, Scalar, Row, Range, List };

/// A kernel, and for each of its arguments the parameter that feeds it.
struct Wiring {
  Kernel kernel;
  std::vector<unsigned> sources;
};

Kind classify(nb::handle value, const Operand &operand) {
  if (std::holds_alternative<Omitted>(operand))
    return Kind::Nothing;
  // NumPy's float64 is a Python float too.
  if (std::holds_alternative<Scalar>(operand) || PyFloat_Check(value.ptr()))
    return Kind::Number;
  if (PyRange_Check(value.ptr()))
    return Kind::Range;
  if (std::holds_alternative<List>(operand))
    return Kind::List;
  return std::get<View>(operand).shape.empty() ? Kind::Scalar : Kind::Row;
}

/// A list is traced as a row. Beside one, an array can only be a scalar.
void settleLists(std::string &key) {
  bool hasList = false;
  for (size_t i = 0; i < key.size(); i += 2)
    hasList |= Kind(key[i]) == Kind::List;
  for (size_t i = 0; hasList && i < key.size(); i += 2) {
    if (Kind(key[i]) == Kind::Row)
      key[i] = char(Kind::Scalar);
    else if (Kind(key[i]) == Kind::List)
      key[i] = char(Kind::Row);
  }
}

/// `captures` holds tuples of a dict or a cell, a key, and what it held.
bool areUnchanged(const nb::list &captures) {
  for (nb::handle item : captures) {
    auto capture = nb::borrow<nb::tuple>(item);
    PyObject *holder = capture[0].ptr();
    PyObject *value = PyCell_Check(holder)
                          ? PyCell_GET(holder)
                          : PyDict_GetItem(holder, capture[1].ptr());
    if (value != capture[2].ptr())
      return false;
  }
  return true;
}

/// It holds no Python object, so that it is part of no reference cycle. Those
/// are in `traces`, a `Traces` of tally/_trace/kernel.py.
class Dispatcher {
public:
  Dispatcher(std::string name, std::vector<std::string> parameters)
      : name(std::move(name)), parameters(std::move(parameters)) {}

  nb::object find(nb::handle traces, const nb::tuple &arguments) {
    Invocation invocation(name, memory);
    return findTrace(traces, read(invocation, arguments));
  }

  nb::object launch(nb::handle traces, const nb::tuple &arguments,
                    nb::handle axis, nb::handle keepDims, nb::handle offsets,
                    nb::handle each, nb::handle out) {
    Invocation invocation(name, memory);
    nb::tuple trace = findTrace(traces, read(invocation, arguments));
    nb::handle pack = trace[1], place = trace[2];
    const auto &wiring = nb::cast<const Wiring &>(trace[0]);

    invocation.reorder(wiring.sources);
    invocation.setKernel(wiring.kernel,
                         {axis, isTrue(keepDims), offsets, isTrue(each)});
    if (!out.is_none())
      invocation.setOut(place(out));
    invocation.launch();

    auto count = Py_ssize_t(wiring.kernel.signature().results.size());
    nb::object results = nb::steal(PyTuple_New(count));
    if (!results)
      nb::raise_python_error();
    for (Py_ssize_t i = 0; i < count; ++i)
      PyTuple_SET_ITEM(results.ptr(), i, invocation.result(i).release().ptr());
    return pack(results);
  }

private:
  /// Gives a Kind and a DType for each argument.
  nb::bytes read(Invocation &invocation, const nb::tuple &arguments) const {
    std::string key;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Operand &operand =
          invocation.addArgument(arguments[i], parameters.at(i));
      Kind kind = classify(arguments[i], operand);
      DType dtype = typeOf(operand).value_or(DType::F32);
      // An int's size must not cause another trace.
      if (kind == Kind::Number && dtype != DType::Bool)
        dtype = PyLong_Check(arguments[i].ptr()) ? DType::I64 : DType::F64;
      key += {char(kind), char(dtype)};
    }
    settleLists(key);
    return nb::bytes(key.data(), key.size());
  }

  static nb::tuple findTrace(nb::handle traces, const nb::bytes &key) {
    static PyObject *const captures = PyUnicode_InternFromString("captures");
    static PyObject *const known = PyUnicode_InternFromString("known");
    if (areUnchanged(nb::borrow<nb::list>(nb::getattr(traces, captures))))
      if (PyObject *trace =
              PyDict_GetItem(nb::getattr(traces, known).ptr(), key.ptr()))
        return nb::borrow<nb::tuple>(trace);
    return nb::borrow<nb::tuple>(traces.attr("find")(key));
  }

  const std::string name;
  const std::vector<std::string> parameters;
  Invocation::Memory memory;
};

} // namespace

void bindDispatcher(nb::module_ &module) {
  nb::class_<Wiring>(module, "Wiring")
      .def(nb::init<Kernel, std::vector<unsigned>>())
      .def_ro("kernel", &Wiring::kernel)
      .def_ro("sources", &Wiring::sources);

  auto any = nb::arg().none();
  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init<std::string, std::vector<std::string>>())
      .def("find", &Dispatcher::find)
      .def("launch", &Dispatcher::launch, nb::arg(), nb::arg(), any, any, any,
           any, any);
}

} // namespace tally::python
