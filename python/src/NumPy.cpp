// NumPy's arrays, through the buffer protocol. Unlike NumPy's DLPack, it takes
// the types of ml_dtypes and strides that are no multiple of the element.

#include "python/src/ArrayLibrary.h"
#include "python/src/NumPyDTypes.h"

namespace tally::python {
namespace {

class NumPy final : public ArrayLibrary {
public:
  NumPy() : ArrayLibrary("a NumPy array") {}

  DeviceNumber read(nb::handle array, View &view,
                    std::vector<nb::object> &kept) override {
    if (!PyObject_TypeCheck(array.ptr(),
                            reinterpret_cast<PyTypeObject *>(ndarray.ptr()))) {
      // A scalar, such as an earlier result.
      readMemory(kept.emplace_back(numpy.attr("asarray")(array)), view);
      view.isReadOnly = true;
    } else {
      readMemory(array, view);
    }
    view.dtype = types.of(array);
    return host;
  }

  nb::object allocate(DeviceNumber, View &view) override {
    nb::object array =
        empty(toTuple(view.shape), types.descriptorOf(view.dtype));
    readMemory(array, view);
    return array;
  }

  /// As NumPy's own reductions do, gives a scalar for an array of rank 0.
  nb::object present(nb::object result, const View &view) override {
    if (view.shape.empty())
      return result[nb::tuple()];
    return result;
  }

private:
  static void readMemory(nb::handle array, View &view) {
    // Without PyBUF_FORMAT, for which ml_dtypes has no letters.
    Py_buffer buffer;
    if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0)
      throw nb::python_error();
    view.data = buffer.buf;
    view.isReadOnly = buffer.readonly;
    view.shape.assign(buffer.shape, buffer.shape + buffer.ndim);
    view.strides.assign(buffer.strides, buffer.strides + buffer.ndim);
    PyBuffer_Release(&buffer);
  }

  nb::module_ numpy = nb::module_::import_("numpy");
  nb::object ndarray = numpy.attr("ndarray");
  nb::object empty = numpy.attr("empty");
  NumPyDTypes types;
};

} // namespace

ArrayLibrary &numPy() { return makeOnce<NumPy>(); }

} // namespace tally::python
