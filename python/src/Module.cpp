#include "python/src/Bindings.h"
#include "tally/DType.h"
#include "tally/Error.h"

#include <cstring>
#include <string>

namespace tally::python {

static nb::handle error;

nb::handle errorClass() { return error; }

static void translate(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error &cause) {
    // A message may quote a path or a source that is not UTF-8.
    nb::object message = nb::steal(PyUnicode_DecodeUTF8(
        cause.what(), std::strlen(cause.what()), "backslashreplace"));
    if (message)
      PyErr_SetObject(error.ptr(), message.ptr());
  }
}

static void bindError(nb::module_ &module) {
  error = PyErr_NewExceptionWithDoc(
      "tally.Error", "Every failure that Tally reports.", PyExc_RuntimeError,
      /*dict=*/nullptr);
  if (!error)
    throw nb::python_error();
  module.attr("Error") = error;
  nb::register_exception_translator(translate);
}

static void bindDType(nb::module_ &module) {
  nb::enum_<DType> type(module, "DType", "An element type.");
  for (const DTypeInfo &info : dtypes)
    type.value(std::string(info.name).c_str(), info.dtype);
  auto spell = [](DType dtype) {
    return nb::str(("tally." + std::string(nameOf(dtype))).c_str());
  };
  type.def_prop_ro("itemsize", bytesOf).def_prop_ro("is_float", isFloat);
  for (const char *method : {"__repr__", "__str__"})
    type.attr(method) = nb::cpp_function(spell, nb::is_method());
}

} // namespace tally::python

NB_MODULE(_native, module) {
  using namespace tally::python;
  // Caches keep types and kernels until the process ends.
  nb::set_leak_warnings(false);
  bindError(module);
  bindDType(module);
  bindKernel(module);
  bindLibrary(module);
  bindGradientList(module);
  bindBuilder(module);
  bindDispatcher(module);
  bindPartial(module);
}
