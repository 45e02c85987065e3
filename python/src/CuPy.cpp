// CuPy's arrays, through their attributes, which cost less than its DLPack.

#include "python/src/ArrayLibrary.h"
#include "python/src/NumPyDTypes.h"

#include <utility>

namespace tally::python {
namespace {

template <typename T>
void readIntegers(nb::handle tuple, std::vector<T> &integers) {
  integers.clear();
  for (nb::handle integer : nb::cast<nb::tuple>(tuple))
    integers.push_back(nb::cast<T>(integer));
}

class CuPy final : public ArrayLibrary {
public:
  CuPy() : ArrayLibrary("a CuPy array") { picksScalars = true; }

  DeviceNumber read(nb::handle array, View &view,
                    std::vector<nb::object> &) override {
    nb::object memory = nb::getattr(array, dataName);
    view.data = addressOf(memory);
    view.dtype = types.of(array);
    view.isReadOnly = false;
    readIntegers(nb::getattr(array, shapeName), view.shape);
    readIntegers(nb::getattr(array, stridesName), view.strides);
    return nb::cast<DeviceNumber>(nb::getattr(memory, deviceName));
  }

  nb::object allocate(DeviceNumber device, View &view) override {
    // CuPy has views of fp8, but allocates none.
    if (isFloat(view.dtype) && bytesOf(view.dtype) == 1) {
      DType wanted = std::exchange(view.dtype, DType::U8);
      nb::object bytes = allocate(device, view);
      view.dtype = wanted;
      return bytes.attr("view")(types.descriptorOf(wanted));
    }
    nb::tuple shape = toTuple(view.shape);
    nb::object dtype = types.descriptorOf(view.dtype);
    nb::object array = device == nb::cast<DeviceNumber>(currentGpu())
                           ? emptyOnCurrentGpu(shape, dtype)
                           : importHelper("empty_cupy")(device, shape, dtype);
    view.data = addressOf(nb::getattr(array, dataName));
    return array;
  }

  void *currentStream(DeviceNumber device) override {
    return addressOf(streamOf(device));
  }

private:
  void *addressOf(nb::handle holder) const {
    return reinterpret_cast<void *>(
        nb::cast<intptr_t>(nb::getattr(holder, addressName)));
  }

  nb::module_ cupy = nb::module_::import_("cupy");
  nb::object emptyOnCurrentGpu = cupy.attr("ndarray");
  nb::object currentGpu = cupy.attr("cuda").attr("get_device_id");
  nb::object streamOf = cupy.attr("cuda").attr("get_current_stream");
  nb::object dataName = intern("data"), addressName = intern("ptr"),
             deviceName = intern("device_id"), shapeName = intern("shape"),
             stridesName = intern("strides");
  NumPyDTypes types;
};

} // namespace

ArrayLibrary &cuPy() { return makeOnce<CuPy>(); }

} // namespace tally::python
