// The class that tally.Kernel wraps.

#include "python/src/GilRelease.h"
#include "python/src/Invocation.h"
#include "tally/KernelFile.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tally::python {

using namespace nb::literals;
using WithoutGil = nb::call_guard<GilRelease>;

/// Binds a method that takes a call, and then what else `finish` does.
template <typename... Extra, typename Finish, typename... Names>
static void bindCall(nb::class_<Kernel> &type, const char *name, Finish finish,
                     const Names &...extraNames) {
  auto method = [finish](const Kernel &kernel, const nb::tuple &arguments,
                         nb::handle axis, nb::handle keepDims,
                         nb::handle offsets, nb::handle each, nb::handle out,
                         Extra... extra) {
    static Invocation::Memory spare;
    const Signature &signature = kernel.signature();
    Invocation invocation(signature.name, spare);
    if (arguments.size() > signature.arguments.size())
      invocation.fail("takes " + std::to_string(signature.arguments.size()) +
                      " arguments at most, but the call has " +
                      std::to_string(arguments.size()));
    for (size_t i = 0; i < arguments.size(); ++i)
      invocation.addArgument(arguments[i], signature.arguments[i].name);
    invocation.setKernel(kernel,
                         {axis, isTrue(keepDims), offsets, isTrue(each)});
    invocation.setOut(out);
    return finish(kernel, invocation, extra...);
  };
  type.def(name, method, "arguments"_a, "axis"_a.none(), "keepdims"_a.none(),
           "offsets"_a.none(), "each"_a.none(), "out"_a.none(), extraNames...);
}

static void bindCalls(nb::class_<Kernel> &type) {
  bindCall<std::optional<uintptr_t>>(
      type, "launch",
      [](const Kernel &, Invocation &invocation,
         std::optional<uintptr_t> stream) {
        if (stream)
          invocation.launch(reinterpret_cast<void *>(*stream));
        else
          invocation.launch();
        return invocation.returned();
      },
      "stream"_a = nb::none());

  bindCall(type, "preload", [](const Kernel &kernel, Invocation &invocation) {
    Stream &stream = invocation.prepareSample();
    GilRelease release;
    kernel.preload(stream, invocation.call());
  });

  bindCall(type, "cost", [](const Kernel &kernel, Invocation &invocation) {
    Stream &stream = invocation.prepareSample();
    GilRelease release;
    Cost cost = kernel.costOf(stream, invocation.call());
    return std::pair(cost.passes, cost.launches);
  });

  bindCall<Format>(
      type, "emit_call",
      [](const Kernel &kernel, Invocation &invocation, Format format) {
        Stream &stream = invocation.prepareSample();
        GilRelease release;
        return kernel.emit(stream, invocation.call(), format);
      },
      "format"_a);
}

static void bindParameter(nb::module_ &module) {
  nb::class_<Parameter>(module, "Parameter", "An argument or a result.")
      .def_ro("name", &Parameter::name)
      .def_ro("dtype", &Parameter::dtype)
      .def_ro("is_tensor", &Parameter::isTensor)
      .def_ro("in_place_of", &Parameter::inPlaceOf)
      .def_prop_ro("has_default",
                   [](const Parameter &parameter) {
                     return parameter.defaultBits.has_value();
                   })
      .def("__repr__", [](const Parameter &parameter) {
        return "<tally.Parameter " + parameter.name + ": " +
               std::string(nameOf(parameter.dtype)) +
               (parameter.isTensor ? " array>" : ">");
      });
}

void bindKernel(nb::module_ &module) {
  bindParameter(module);
  nb::enum_<Format>(module, "Format")
      .value("mlir", Format::Mlir)
      .value("llvm", Format::Llvm)
      .value("asm", Format::Assembly)
      .value("poplar", Format::Poplar);

  // Copies of one kernel share their signature.
  auto identify = [](const Kernel &kernel) {
    return reinterpret_cast<intptr_t>(&kernel.signature());
  };
  nb::class_<Kernel> type(module, "Kernel");
  type.def_static("from_source", &Kernel::fromSource, WithoutGil())
      .def_static("from_library", &Kernel::fromLibrary, "name"_a, "dtype"_a,
                  "accumulator"_a.none(), WithoutGil())
      .def_static(
          "from_file",
          [](const nb::bytes &path, const std::string &name,
             std::optional<DType> dtype) {
            std::string file(path.c_str(), path.size());
            GilRelease release;
            return KernelFile::read(file).kernel(name, dtype);
          },
          "path"_a, "name"_a, "dtype"_a.none())
      .def_prop_ro("name",
                   [](const Kernel &kernel) { return kernel.signature().name; })
      .def_prop_ro(
          "arguments",
          [](const Kernel &kernel) { return kernel.signature().arguments; })
      .def_prop_ro(
          "results",
          [](const Kernel &kernel) { return kernel.signature().results; })
      .def_prop_ro("source", &Kernel::source)
      .def("emit",
           nb::overload_cast<const std::string &, Format>(&Kernel::emit,
                                                          nb::const_),
           WithoutGil())
      .def("__hash__", identify)
      .def(
          "__eq__",
          [=](const Kernel &a, const Kernel &b) {
            return identify(a) == identify(b);
          },
          nb::is_operator());
  bindCalls(type);
}

} // namespace tally::python
