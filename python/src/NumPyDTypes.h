#ifndef TALLY_PYTHON_SRC_NUMPYDTYPES_H
#define TALLY_PYTHON_SRC_NUMPYDTYPES_H

#include "python/src/ArrayLibrary.h"

#include <array>

namespace tally::python {

/// Converts between DType and numpy.dtype, which CuPy's arrays have too.
class NumPyDTypes {
public:
  DType of(nb::handle array) {
    nb::object descriptor = nb::getattr(array, dtypeName);
    for (const DTypeInfo &info : dtypes)
      if (descriptors[size_t(info.dtype)].is(descriptor))
        return info.dtype;
    auto dtype = nb::cast<DType>(fromNumPyDType(descriptor));
    descriptors[size_t(dtype)] = std::move(descriptor);
    return dtype;
  }

  nb::object descriptorOf(DType dtype) {
    nb::object &descriptor = descriptors[size_t(dtype)];
    if (!descriptor)
      descriptor = importHelper("to_numpy_dtype")(dtype);
    return descriptor;
  }

private:
  nb::object fromNumPyDType = importHelper("from_numpy_dtype");
  nb::object dtypeName = intern("dtype");
  /// For each type, the numpy.dtype that was last seen for it.
  std::array<nb::object, dtypes.size()> descriptors;
};

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_NUMPYDTYPES_H
