// The warm call of a function marked @tally.kernel: it reads the arguments
// once, and finds the kernel for their types with one lookup.

#include "python/src/Invocation.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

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

/// Null if it is unbound. The pointer is only for comparing.
PyObject *readCapture(PyObject *holder, PyObject *name) {
  if (PyCell_Check(holder))
    return PyCell_GET(holder);
  if (PyDict_Check(holder))
    return PyDict_GetItem(holder, name);
  return nb::getattr(holder, name, nb::handle()).ptr();
}

/// `captures` holds tuples of a holder, a name, and what it held.
bool areUnchanged(const nb::list &captures) {
  for (nb::handle item : captures) {
    auto capture = nb::borrow<nb::tuple>(item);
    if (readCapture(capture[0].ptr(), capture[1].ptr()) != capture[2].ptr())
      return false;
  }
  return true;
}

/// The options that every call takes. One that is not given is null.
struct Options {
  nb::handle axis, keepDims, offsets, each, out;

  /// Null if `name` is no option's.
  nb::handle *find(std::string_view name) {
    for (auto [known, option] : {std::pair{"axis", &axis},
                                 {"keepdims", &keepDims},
                                 {"offsets", &offsets},
                                 {"each", &each},
                                 {"out", &out}})
      if (name == known)
        return option;
    return nullptr;
  }
};

/// A value for each of a function's parameters.
using Values = std::vector<nb::handle>;

nb::tuple toTuple(const Values &values) { return nb::tuple(nb::cast(values)); }

/// The base of `TracedKernel` in tally/_trace/kernel.py. That holds all the
/// Python objects, so that the collector sees their cycles.
class Dispatcher {
public:
  /// The first `positional` parameters can be given in order, and the first
  /// `unnamed` in no other way.
  Dispatcher(std::string name, std::vector<std::string> parameters,
             size_t unnamed, size_t positional)
      : name(std::move(name)), parameters(std::move(parameters)),
        unnamed(unnamed), positional(positional) {}

  /// The trace for a call, and a value for each parameter.
  nb::tuple find(nb::handle self, const nb::args &args,
                 const nb::kwargs &named) {
    Options options;
    Values values = match(self, args, named, options);
    Invocation invocation(name, memory);
    return nb::make_tuple(findTrace(self, read(invocation, values)),
                          toTuple(values));
  }

  nb::object call(nb::handle self, const nb::args &args,
                  const nb::kwargs &named) {
    Options options;
    Values values = match(self, args, named, options);
    if (std::ranges::any_of(values, isTraced))
      return self.attr("_inline")(toTuple(values), named);

    Invocation invocation(name, memory);
    nb::tuple trace = findTrace(self, read(invocation, values));
    nb::handle pack = trace[1], place = trace[2];
    const auto &wiring = nb::cast<const Wiring &>(trace[0]);

    invocation.reorder(wiring.sources);
    invocation.setKernel(
        wiring.kernel,
        {options.axis, options.keepDims && isTrue(options.keepDims),
         options.offsets, options.each && isTrue(options.each)});
    if (options.out && !options.out.is_none())
      invocation.setOut(place(options.out));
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
  Values match(nb::handle self, const nb::args &args, const nb::kwargs &named,
               Options &options) const {
    auto mismatch = [&] {
      return nb::type_error(
          nb::str(self.attr("_explain")(args, named)).c_str());
    };
    if (args.size() > positional)
      throw mismatch();
    Values values(parameters.size());
    for (size_t i = 0; i < args.size(); ++i)
      values[i] = args[i];

    for (auto [key, value] : named) {
      auto word = nb::cast<std::string_view>(key);
      auto found =
          std::find(parameters.begin() + unnamed, parameters.end(), word);
      nb::handle *slot = found == parameters.end()
                             ? options.find(word)
                             : &values[found - parameters.begin()];
      if (!slot || *slot)
        throw mismatch();
      *slot = value;
    }

    if (args.size() == values.size())
      return values;
    static PyObject *const attribute = PyUnicode_InternFromString("_defaults");
    auto defaults = nb::cast<nb::tuple>(nb::getattr(self, attribute));
    for (size_t i = args.size(); i < values.size(); ++i) {
      if (values[i])
        continue;
      auto given = nb::cast<nb::tuple>(defaults[i]);
      if (given.empty())
        throw mismatch();
      values[i] = given[0];
    }
    return values;
  }

  /// Gives a Kind and a DType for each argument.
  nb::bytes read(Invocation &invocation, const Values &values) const {
    std::string key;
    for (size_t i = 0; i < values.size(); ++i) {
      const Operand &operand = invocation.addArgument(values[i], parameters[i]);
      Kind kind = classify(values[i], operand);
      DType dtype = typeOf(operand).value_or(DType::F32);
      // An int's size must not cause another trace.
      if (kind == Kind::Number && dtype != DType::Bool)
        dtype = PyLong_Check(values[i].ptr()) ? DType::I64 : DType::F64;
      key += {char(kind), char(dtype)};
    }
    settleLists(key);
    return nb::bytes(key.data(), key.size());
  }

  static nb::tuple findTrace(nb::handle self, const nb::bytes &key) {
    static PyObject *const attribute = PyUnicode_InternFromString("_traces");
    static PyObject *const captures = PyUnicode_InternFromString("captures");
    static PyObject *const known = PyUnicode_InternFromString("known");
    nb::object traces = nb::getattr(self, attribute);
    if (areUnchanged(nb::borrow<nb::list>(nb::getattr(traces, captures))))
      if (PyObject *trace =
              PyDict_GetItem(nb::getattr(traces, known).ptr(), key.ptr()))
        return nb::borrow<nb::tuple>(trace);
    return nb::borrow<nb::tuple>(traces.attr("find")(key));
  }

  const std::string name;
  const std::vector<std::string> parameters;
  const size_t unnamed, positional;
  Invocation::Memory memory;
};

} // namespace

void bindDispatcher(nb::module_ &module) {
  nb::class_<Wiring>(module, "Wiring")
      .def(nb::init<Kernel, std::vector<unsigned>>())
      .def_ro("kernel", &Wiring::kernel)
      .def_ro("sources", &Wiring::sources);

  using Self = nb::pointer_and_handle<Dispatcher>;
  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init<std::string, std::vector<std::string>, size_t, size_t>())
      .def("_find",
           [](Self self, const nb::args &args, const nb::kwargs &named) {
             return self.p->find(self.h, args, named);
           })
      .def("__call__",
           [](Self self, const nb::args &args, const nb::kwargs &named) {
             return self.p->call(self.h, args, named);
           });
}

} // namespace tally::python
