#include "runtime/split/Views.h"

#include "runtime/Device.h"
#include "tally/Library.h"

#include <algorithm>
#include <numeric>

namespace tally::split {

uint64_t countOf(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), uint64_t{1},
                     std::multiplies());
}

Strides denseStrides(const Shape &shape, size_t elementBytes) {
  Strides strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; elementBytes *= shape[axis])
    strides[axis] = static_cast<int64_t>(elementBytes);
  return strides;
}

View broadcast(const View &view, const Shape &shape) {
  Strides own = view.strides.empty()
                    ? denseStrides(view.shape, bytesOf(view.dtype))
                    : view.strides;
  View result = view;
  result.shape = shape;
  result.strides.assign(shape.size(), 0);
  for (size_t axis = 0; axis < own.size(); ++axis)
    if (view.shape[axis] != 1)
      result.strides[shape.size() - own.size() + axis] = own[axis];
  return result;
}

View pickAxes(const View &view, std::span<const size_t> axes) {
  View result{view.device, view.data, view.dtype, {}};
  for (size_t axis : axes) {
    result.shape.push_back(view.shape[axis]);
    result.strides.push_back(view.strides[axis]);
  }
  return result;
}

StateLayout::StateLayout(const Kernel &kernel) {
  unsigned widest = 1;
  for (const Parameter &field : kernel.signature().results) {
    fields.emplace_back(field.dtype, 0);
    widest = std::max(widest, bytesOf(field.dtype));
  }
  for (unsigned width = widest; width != 0; width /= 2)
    for (auto &[dtype, offset] : fields)
      if (bytesOf(dtype) == width) {
        offset = used;
        used += width;
      }
  stride = (used + widest - 1) / widest * widest;
}

std::vector<Operand> StateLayout::view(const Device *device, void *states,
                                       const Shape &shape,
                                       Strides strides) const {
  if (strides.empty())
    strides = denseStrides(shape, stride);
  bool isEmpty = countOf(shape) == 0;
  std::vector<Operand> arrays;
  arrays.reserve(fields.size());
  for (auto [dtype, offset] : fields)
    arrays.emplace_back(View{
        device, isEmpty ? nullptr : static_cast<std::byte *>(states) + offset,
        dtype, shape, strides});
  return arrays;
}

void StateLayout::clearPadding(std::span<std::byte> states) const {
  for (size_t start = 0; start < states.size(); start += stride)
    std::ranges::fill(states.subspan(start + used, stride - used), std::byte());
}

std::byte *Temporaries::allocate(size_t bytes) {
  if (bytes == 0)
    return nullptr;
  return buffers.emplace_back(StreamImpl::of(stream).borrowMemory(bytes)).get();
}

std::byte *Temporaries::upload(std::span<const std::byte> bytes) {
  std::byte *memory = allocate(bytes.size());
  stream.upload(memory, bytes.data(), bytes.size());
  return memory;
}

View Temporaries::upload(DType dtype, std::span<const std::byte> elements) {
  return {&stream.device(),
          upload(elements),
          dtype,
          {elements.size() / bytesOf(dtype)}};
}

View Temporaries::copyDense(View view) {
  DType dtype = view.dtype;
  view.dtype =
      std::ranges::find_if(dtypes, [&](const DTypeInfo &type) {
        return type.kind == DTypeKind::Unsigned && type.bytes == bytesOf(dtype);
      })->dtype;
  View copy{&stream.device(), allocate(countOf(view.shape) * bytesOf(dtype)),
            view.dtype, view.shape};
  // The greater of an integer and itself has all its bits.
  lib::combineMax.of(view.dtype).launch(stream, {{view, view}, {copy}});
  copy.dtype = dtype;
  return copy;
}

} // namespace tally::split
