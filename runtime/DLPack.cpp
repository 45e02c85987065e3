#include "tally/Device.h"
#include "tally/Error.h"
#include "tally/Views.h"

#include <dlpack/dlpack.h>

using namespace tally;

[[noreturn]] static void fail(const std::string &cause) {
  throw Error("a DLPack tensor " + cause);
}

static DLDataTypeCode codeOf(const DTypeInfo &info) {
  switch (info.dtype) {
  case DType::Bool:
    return kDLBool;
  case DType::BF16:
    return kDLBfloat;
  case DType::F8E4M3FN:
    return kDLFloat8_e4m3fn;
  case DType::F8E5M2:
    return kDLFloat8_e5m2;
  default:
    if (info.kind == DTypeKind::Float)
      return kDLFloat;
    return info.kind == DTypeKind::Signed ? kDLInt : kDLUInt;
  }
}

static DType getDType(DLDataType type) {
  for (const DTypeInfo &info : dtypes)
    if (codeOf(info) == type.code && 8 * info.bytes == type.bits &&
        type.lanes == 1)
      return info.dtype;
  fail("has a type that Tally lacks: code " + std::to_string(type.code) + ", " +
       std::to_string(type.bits) + " bits, " + std::to_string(type.lanes) +
       " lanes");
}

/// Null for memory that several devices may reach, of which the stream's is
/// then asked.
static const Device *getDevice(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost ||
      device.device_type == kDLCUDAManaged)
    return nullptr;
  if (device.device_type != kDLCUDA || device.device_id < 0)
    fail("is on device " + std::to_string(device.device_id) + " of type " +
         std::to_string(device.device_type) +
         ", which is neither the host nor a CUDA GPU");
  return openCuda(device.device_id).get();
}

View detail::viewDLTensor(const void *opaque) {
  const auto &tensor = *static_cast<const DLTensor *>(opaque);
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    fail("of rank " + std::to_string(tensor.ndim) + " has no shape");
  View view;
  view.dtype = getDType(tensor.dtype);
  view.device = getDevice(tensor.device);
  if (tensor.data)
    view.data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset;

  view.shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  // Before version 1.2, a dense tensor may have no strides.
  if (tensor.strides)
    view.strides.resize(tensor.ndim);
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    if (tensor.shape[axis] < 0)
      fail("has the extent " + std::to_string(tensor.shape[axis]));
    // Producers put anything in the stride of an axis that is never stepped.
    if (tensor.strides && tensor.shape[axis] > 1 &&
        __builtin_mul_overflow(tensor.strides[axis], bytesOf(view.dtype),
                               &view.strides[axis]))
      fail("has the stride " + std::to_string(tensor.strides[axis]) +
           ", which is too large");
  }
  return view;
}

View tally::view(const DLManagedTensorVersioned &tensor) {
  if (tensor.version.major != DLPACK_MAJOR_VERSION)
    fail("has version " + std::to_string(tensor.version.major) + "." +
         std::to_string(tensor.version.minor) + ", but Tally reads 1.x");
  View result = view(tensor.dl_tensor);
  result.isReadOnly = (tensor.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  return result;
}
