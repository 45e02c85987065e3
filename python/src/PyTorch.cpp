// PyTorch's tensors, through DLPack's C exchange API, so that one build of this
// module suits every build of PyTorch.

#include "python/src/ArrayLibrary.h"
#include "tally/Error.h"

#include <dlpack/dlpack.h>

#include <array>
#include <bit>

namespace tally::python {
namespace {

class PyTorch final : public ArrayLibrary {
public:
  PyTorch() : ArrayLibrary("a PyTorch tensor") {
    picksScalars = true;
    nb::object capsule =
        nb::getattr(tensorClass, "__dlpack_c_exchange_api__", nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api"))
      api = static_cast<const DLPackExchangeAPI *>(
          PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (!api || api->header.version.major != DLPACK_MAJOR_VERSION)
      throw Error("is from a PyTorch without DLPack 1's exchange API; Tally "
                  "needs PyTorch 2.11 or later");
  }

  DeviceNumber read(nb::handle array, View &view,
                    std::vector<nb::object> &kept) override {
    DeviceNumber device = readUpToSign(array, view, kept);
    if (isNeg(array).is(Py_True))
      throw Error("is a negated view, whose memory has the other sign; pass "
                  "its resolve_neg()");
    return device;
  }

  DeviceNumber readUpToSign(nb::handle array, View &view,
                            std::vector<nb::object> &) override {
    DLTensor tensor;
    if (api->dltensor_from_py_object_no_sync(array.ptr(), &tensor) != 0) {
      PyErr_Clear();
      refuse(array);
    }
    if (tensor.device.device_type != kDLCPU &&
        tensor.device.device_type != kDLCUDA)
      refuse(array);
    view.dtype = findDType(tensor, array);
    view.data = hasMemory(tensor, array)
                    ? static_cast<std::byte *>(tensor.data) + tensor.byte_offset
                    : nullptr;
    view.isReadOnly = false;
    view.shape.resize(tensor.ndim);
    view.strides.clear();
    bool isDense = true;
    for (int64_t axis = tensor.ndim, step = 1; axis-- > 0;) {
      view.shape[axis] = tensor.shape[axis];
      isDense &= tensor.strides[axis] == step || tensor.shape[axis] == 1;
      step *= tensor.shape[axis];
    }
    for (int32_t axis = 0; axis < tensor.ndim && !isDense; ++axis)
      view.strides.push_back(uint64_t(tensor.strides[axis]) *
                             bytesOf(view.dtype));
    return tensor.device.device_type == kDLCPU ? host : tensor.device.device_id;
  }

  /// The exchange API's own allocator gives tensors that only borrow their
  /// memory, so that `resize_` fails and `record_stream` does nothing.
  nb::object allocate(DeviceNumber device, View &view) override {
    nb::object &dtype = torchDTypes[size_t(view.dtype)];
    if (!dtype)
      dtype = importHelper("to_torch_dtype")(view.dtype);
    std::vector<uint64_t> strides(view.shape.size(), 1);
    for (size_t axis = strides.size(); axis-- > 1;)
      strides[axis - 1] = strides[axis] * std::max(view.shape[axis], 1UL);

    nb::object tensor;
    if (device == host)
      tensor = emptyOnCpu(toTuple(view.shape), toTuple(strides), dtype);
    else if (device == nb::cast<DeviceNumber>(currentGpu()))
      tensor = emptyOnCurrentGpu(toTuple(view.shape), toTuple(strides), dtype);
    else
      tensor = torch.attr("empty")(
          toTuple(view.shape), nb::arg("dtype") = dtype,
          nb::arg("device") = torch.attr("device")("cuda", device));
    view.data = PyLong_AsVoidPtr(dataPtr(tensor).ptr());
    return tensor;
  }

  /// Unlike indexing, this makes no view: the tensor has a version of its own.
  nb::object pick(nb::handle vector, size_t index) override {
    return reinterpret(vector, noAxes, noAxes, index);
  }

  void *currentStream(DeviceNumber device) override {
    void *stream = nullptr;
    if (api->current_work_stream(kDLCUDA, device, &stream) != 0)
      throw nb::python_error();
    return stream;
  }

  std::optional<size_t> findDifferentiated(Objects tensors) override {
    bool isBackward = isGradEnabled().is(Py_True);
    bool isForward = nb::cast<int>(forwardAD.attr(levelName)) >= 0;
    // To ask about many at once takes half the time.
    if (isBackward && tensors.size() > 4) {
      nb::object any = nb::steal(PyObject_Vectorcall(
          anyRequiresGrad.ptr(), tensors.data(), tensors.size(), nullptr));
      if (!any)
        throw nb::python_error();
      isBackward = any.is(Py_True);
    }
    for (size_t i = 0; i < tensors.size() && (isBackward || isForward); ++i) {
      nb::handle tensor = tensors[i];
      if (isBackward && nb::getattr(tensor, requiresGradName).is(Py_True))
        return i;
      if (isForward &&
          !forwardAD.attr("unpack_dual")(tensor).attr("tangent").is_none())
        return i;
    }
    return std::nullopt;
  }

  void markWritten(nb::handle tensors) override {
    if (PyTuple_Check(tensors.ptr()))
      incrementVersion(tensors);
    else
      incrementVersion(nb::make_tuple(tensors));
  }

private:
  [[noreturn]] static void refuse(nb::handle tensor) {
    throw Error(nb::str(importHelper("explain_tensor")(tensor)).c_str());
  }

  /// A view of a storage that has none gives its offset as its address. Asking
  /// for that is slow, and real memory mostly lies higher than any offset.
  bool hasMemory(const DLTensor &tensor, nb::handle array) const {
    auto address = std::bit_cast<uint64_t>(tensor.data);
    if (address == 0 || address >= 1ULL << 40)
      return address != 0;
    return address !=
           nb::cast<uint64_t>(storageOffset(array)) * tensor.dtype.bits / 8;
  }

  DType findDType(const DLTensor &tensor, nb::handle array) {
    auto code = std::bit_cast<uint32_t>(tensor.dtype);
    for (auto [known, dtype] : seenTypes)
      if (known == code)
        return dtype;
    auto dtype = nb::cast<DType>(importHelper("dtype_of_tensor")(array));
    return seenTypes.emplace_back(code, dtype).second;
  }

  nb::module_ torch = nb::module_::import_("torch");
  nb::object core = torch.attr("_C");
  nb::object tensorClass = torch.attr("Tensor");
  nb::object dataPtr = tensorClass.attr("data_ptr");
  nb::object storageOffset = tensorClass.attr("storage_offset");
  nb::object isNeg = tensorClass.attr("is_neg");
  nb::object isGradEnabled = torch.attr("is_grad_enabled");
  nb::object anyRequiresGrad = core.attr("_any_requires_grad");
  nb::object incrementVersion = core.attr("_increment_version");
  nb::object forwardAD = torch.attr("autograd").attr("forward_ad");
  // What torch.compile's code allocates with, in half the time of torch.empty.
  nb::object guards = core.attr("_dynamo").attr("guards");
  nb::object emptyOnCpu = guards.attr("_empty_strided_cpu");
  nb::object emptyOnCurrentGpu = guards.attr("_empty_strided_cuda");
  nb::object reinterpret = guards.attr("_reinterpret_tensor");
  nb::tuple noAxes;
  /// A build without CUDA has none.
  nb::object currentGpu = nb::getattr(core, "_cuda_getDevice", nb::none());
  nb::object levelName = intern("_current_level");
  nb::object requiresGradName = intern("requires_grad");

  const DLPackExchangeAPI *api = nullptr;
  std::array<nb::object, dtypes.size()> torchDTypes;
  std::vector<std::pair<uint32_t, DType>> seenTypes;
};

} // namespace

ArrayLibrary &pyTorch() { return makeOnce<PyTorch>(); }

} // namespace tally::python
