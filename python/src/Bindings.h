// The parts of the module tally._native.

#ifndef TALLY_PYTHON_SRC_BINDINGS_H
#define TALLY_PYTHON_SRC_BINDINGS_H

#include <nanobind/nanobind.h>

namespace tally::python {

namespace nb = nanobind;

/// The class tally.Error, which every tally::Error becomes.
nb::handle errorClass();

void bindKernel(nb::module_ &module);
void bindLibrary(nb::module_ &module);
void bindGradientList(nb::module_ &module);
void bindBuilder(nb::module_ &module);
void bindDispatcher(nb::module_ &module);
void bindPartial(nb::module_ &module);

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_BINDINGS_H
