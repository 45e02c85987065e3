#include "python/src/ArrayLibrary.h"

#include <nanobind/stl/string_view.h>

#include <unordered_map>

namespace tally::python {

Device &deviceAt(DeviceNumber number) {
  // Never destroyed: a daemon thread may be in a call when the process ends.
  static auto &devices = *new std::vector<std::shared_ptr<Device>>;
  size_t index = number - host;
  if (index >= devices.size() || !devices[index]) {
    std::shared_ptr<Device> device =
        number == host ? openCpu() : openCuda(number);
    devices.resize(std::max(devices.size(), index + 1));
    devices[index] = std::move(device);
  }
  return *devices[index];
}

nb::object importHelper(const char *name) {
  return nb::getattr(nb::module_::import_("tally._arrays"), name);
}

static ArrayLibrary *classify(nb::handle type) {
  nb::object name = importHelper("library_of")(type);
  for (auto [known, library] : {std::pair{"numpy", &numPy},
                                {"torch", &pyTorch},
                                {"cupy", &cuPy},
                                {"jax", &jax},
                                {"dlpack", &dlPackProducers}})
    if (nb::cast<std::string_view>(name) == known)
      return &library();
  return nullptr;
}

ArrayLibrary *libraryOf(nb::handle value) {
  static std::unordered_map<PyObject *, ArrayLibrary *> known;
  static std::pair<PyObject *, ArrayLibrary *> last;
  nb::handle type = value.type();
  if (type.ptr() != last.first) {
    auto found = known.find(type.ptr());
    if (found == known.end()) {
      found = known.emplace(type.ptr(), classify(type)).first;
      // No other type may get its address.
      type.inc_ref();
    }
    last = *found;
  }
  return last.second;
}

std::string describeType(nb::handle value) {
  return value.is_none() ? "None" : Py_TYPE(value.ptr())->tp_name;
}

std::string describe(Place place) {
  return place.library->noun +
         (place.device == host ? " on the CPU"
                               : " on cuda:" + std::to_string(place.device));
}

Stream &currentStream(Place place) {
  return deviceAt(place.device)
      .stream(place.device == host
                  ? nullptr
                  : place.library->currentStream(place.device));
}

nb::tuple toTuple(std::span<const uint64_t> shape) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(shape.size()));
  if (!tuple.is_valid())
    throw nb::python_error();
  for (size_t i = 0; i < shape.size(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(shape[i]).release().ptr());
  return tuple;
}

} // namespace tally::python
