// The library's kernels, which take their type from the data, and the module's
// other functions on arrays.

#include "tally/Library.h"
#include "python/src/GilRelease.h"
#include "python/src/Invocation.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tally::python {
namespace {

class Function {
public:
  Function(std::string name, std::vector<std::string> argumentNames,
           bool ignoresSign)
      : name(std::move(name)), argumentNames(std::move(argumentNames)),
        ignoresSign(ignoresSign) {}

  nb::object launch(const nb::tuple &arguments, nb::handle axis,
                    nb::handle keepDims, nb::handle offsets, nb::handle each,
                    nb::handle out, std::optional<DType> accumulator) {
    RowOptions rows = {axis, isTrue(keepDims), offsets, isTrue(each)};
    for (nb::handle argument : arguments)
      if (isTraced(argument))
        return argument.attr(traceHook)(name, arguments,
                                        collectOptions(rows, out, accumulator));

    Invocation invocation(name, spare);
    const Operand &data =
        invocation.addArgument(arguments[0], argumentNames.at(0), ignoresSign);
    if (!std::holds_alternative<View>(data) &&
        !std::holds_alternative<List>(data))
      invocation.fail("argument '" + argumentNames[0] +
                      "' must be an array or a list of arrays, not " +
                      describeType(arguments[0]));
    const Kernel &kernel = kernelFor(*typeOf(data), accumulator);
    for (size_t i = 1; i < arguments.size(); ++i)
      invocation.addArgument(arguments[i], argumentNames.at(i));
    invocation.setKernel(kernel, rows);
    invocation.setOut(out);
    invocation.launch();
    return invocation.returned();
  }

private:
  const Kernel &kernelFor(DType dtype, std::optional<DType> accumulator) {
    const Kernel *&usual = kernels[size_t(dtype)];
    if (usual && !accumulator)
      return *usual;
    const Kernel *kernel = nullptr;
    {
      GilRelease release;
      kernel = &LibraryFunction(name).of(dtype, accumulator);
    }
    if (!accumulator)
      usual = kernel;
    return *kernel;
  }

  /// The options that differ from their defaults, by name.
  static nb::dict collectOptions(const RowOptions &rows, nb::handle out,
                                 std::optional<DType> accumulator) {
    nb::dict options;
    for (auto [option, value] : {std::pair{"axis", rows.axis},
                                 {"offsets", rows.offsets},
                                 {"out", out}})
      if (!value.is_none())
        options[option] = value;
    if (rows.keepDims)
      options["keepdims"] = true;
    if (rows.each)
      options["each"] = true;
    if (accumulator)
      options["dtype"] = *accumulator;
    return options;
  }

  std::string name;
  std::vector<std::string> argumentNames;
  bool ignoresSign;
  std::array<const Kernel *, dtypes.size()> kernels = {};
  Invocation::Memory spare;
};

DType dtypeOf(const std::string &kernel, const std::string &argument,
              nb::handle arrays) {
  Invocation::Memory memory;
  Invocation invocation(kernel, memory);
  std::optional<DType> dtype = typeOf(invocation.addArgument(arrays, argument));
  if (!dtype)
    invocation.fail("argument '" + argument + "' is None");
  return *dtype;
}

void synchronize(nb::handle array) {
  Invocation::Memory memory;
  Invocation invocation("synchronize", memory);
  invocation.addArgument(array, "array");
  Place place = invocation.placeOf(0);
  if (!place.library)
    invocation.fail("argument 'array' must be an array, not " +
                    describeType(array));
  if (place.library->hasNoAddresses)
    invocation.fail(std::string("cannot find the stream of ") +
                    place.library->noun);
  Stream &stream = currentStream(place);
  GilRelease release;
  stream.synchronize();
}

} // namespace

void bindLibrary(nb::module_ &module) {
  using namespace nb::literals;
  nb::class_<Function>(module, "LibraryFunction")
      .def(nb::init<std::string, std::vector<std::string>, bool>())
      .def("launch", &Function::launch, "arguments"_a, "axis"_a.none(),
           "keepdims"_a.none(), "offsets"_a.none(), "each"_a.none(),
           "out"_a.none(), "accumulator"_a.none());
  module.def("dtype_of", dtypeOf, "kernel"_a, "argument"_a, "arrays"_a.none());
  module.def("synchronize", synchronize, "array"_a.none(),
             "Waits for the current stream of the array's device, and raises "
             "if a call on it had wrong offsets.");
}

} // namespace tally::python
