// JAX and DLPack's other producers, which tally._arrays describes.

#include "python/src/ArrayLibrary.h"
#include "tally/Error.h"
#include "tally/Views.h"

#include <dlpack/dlpack.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace tally::python {
namespace {

class Jax final : public ArrayLibrary {
public:
  Jax() : ArrayLibrary("a JAX array") { hasNoAddresses = true; }

  DeviceNumber read(nb::handle array, View &view,
                    std::vector<nb::object> &) override {
    DeviceNumber device = host;
    std::tie(device, view.dtype, view.shape) =
        nb::cast<std::tuple<DeviceNumber, DType, std::vector<uint64_t>>>(
            describeArray(array));
    view.data = nullptr;
    view.strides.clear();
    view.isReadOnly = true;
    return device;
  }

  nb::object allocate(DeviceNumber, View &) override {
    throw Error("cannot be a JAX array, which only XLA may write");
  }

private:
  nb::object describeArray = importHelper("describe_jax");
};

class DLPackProducers final : public ArrayLibrary {
public:
  DLPackProducers() : ArrayLibrary("a DLPack array") { isGuest = true; }

  /// The call's stream is not known yet, so `orderBefore` asks once more.
  DeviceNumber read(nb::handle array, View &view,
                    std::vector<nb::object> &kept) override {
    auto device = nb::cast<DeviceNumber>(findDevice(array));
    nb::object stream = nb::none();
    if (device != host)
      stream = nb::int_(noOrdering);
    // The capsule stays unconsumed, so it is what deletes the tensor.
    PyObject *capsule = kept.emplace_back(exportArray(array, stream)).ptr();
    try {
      view = readCapsule(capsule);
    } catch (const Error &error) {
      throw Error(std::string("cannot be read: ") + error.what());
    }
    return device;
  }

  nb::object allocate(DeviceNumber device, View &view) override {
    if (device != host)
      throw Error("needs a place in out=, because Tally can make only the "
                  "arrays of NumPy, PyTorch, CuPy and JAX");
    return numPy().allocate(device, view);
  }

  nb::object present(nb::object result, const View &view) override {
    return numPy().present(std::move(result), view);
  }

  void orderBefore(Objects arrays, Stream &stream) override {
    auto handle = reinterpret_cast<intptr_t>(stream.nativeHandle());
    for (nb::handle array : arrays)
      exportArray(array, handle ? handle : legacyStream);
  }

private:
  // Values for the `stream` of `__dlpack__`.
  static constexpr intptr_t noOrdering = -1, legacyStream = 1;

  template <typename T>
  static const T *open(PyObject *capsule, const char *name) {
    return PyCapsule_IsValid(capsule, name)
               ? static_cast<const T *>(PyCapsule_GetPointer(capsule, name))
               : nullptr;
  }

  static View readCapsule(PyObject *capsule) {
    if (const auto *tensor =
            open<DLManagedTensorVersioned>(capsule, "dltensor_versioned")) {
      View result = view(*tensor);
      // What is written to a copy would be lost.
      result.isReadOnly |= (tensor->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
      return result;
    }
    const auto *tensor = open<DLManagedTensor>(capsule, "dltensor");
    if (!tensor)
      throw Error("its __dlpack__ gave no DLPack capsule");
    View result = view(tensor->dl_tensor);
    // Before version 1, nothing says whether a tensor may be written.
    result.isReadOnly = true;
    return result;
  }

  nb::object findDevice = importHelper("dlpack_device");
  nb::object exportArray = importHelper("export_dlpack");
};

} // namespace

ArrayLibrary &jax() { return makeOnce<Jax>(); }
ArrayLibrary &dlPackProducers() { return makeOnce<DLPackProducers>(); }

} // namespace tally::python
