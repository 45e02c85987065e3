#include "tools/bench/tasks/SampledWorkload.h"
#include "tools/bench/tasks/Tasks.h"
#include "tools/formats/Bits.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace tally::bench {
namespace {

/// Unscaling makes the norm four times what the last call clipped it to, so
/// every call clips, and the sign makes each change every element.
constexpr float invScale = -4;

class ClipTask : public Task {
public:
  ClipTask(DType dtype, Shapes given) : dtype(dtype), shapes(std::move(given)) {
    for (const std::vector<uint64_t> &shape : shapes)
      elements += llvm::product_of(shape);
    maxNorm = std::sqrt(float(elements));
  }

  Facts facts() const override {
    return {"unscale_clip", dtype, elements, 3 * elements * bytesOf(dtype)};
  }

  Kernel kernel() const override {
    return Kernel::fromLibrary("unscale_clip", dtype);
  }

  Call call(const Device &device, const Operands &operands) const override {
    List gradients;
    std::byte *next = operands.a;
    for (const std::vector<uint64_t> &shape : shapes) {
      gradients.push_back({&device, next, dtype, shape});
      next += llvm::product_of(shape) * bytesOf(dtype);
    }
    return {{std::move(gradients), f32Scalar(invScale), f32Scalar(maxNorm)},
            {Omitted{}}};
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    Data data = randomData(dtype, elements, /*seed=*/1);
    ExpectedScalar norm = expectedScalars(Op::Norm, data).front();
    norm.value *= std::abs(invScale);
    double factor = invScale * maxNorm / norm.value;

    const llvm::fltSemantics &type = semanticsOf(dtype);
    int precision = llvm::APFloat::semanticsPrecision(type);
    double relative = norm.tolerance + std::ldexp(1.0, -precision);
    double subnormal = llvm::APFloat::getSmallest(type).convertToDouble();
    std::vector<double> values = valuesOf(data);
    return loadSampled(
        platform, facts(),
        {.input = data,
         .inPlace = true,
         .outputs = elements,
         .outputPeriod = values.size(),
         .scalars = {{"found", 0}, norm, {"bad_tensor", -1}, {"bad_index", -1}},
         .traffic = Traffic::InPlace},
        [&](uint64_t i) -> ExpectedElement {
          double clipped = values[i % values.size()] * factor;
          return {clipped, relative * std::abs(clipped) + subnormal};
        });
  }

private:
  DType dtype;
  Shapes shapes;
  uint64_t elements = 0;
  float maxNorm;
};

} // namespace

std::shared_ptr<Task> clipTask(DType dtype, Shapes shapes) {
  return std::make_shared<ClipTask>(dtype, std::move(shapes));
}

} // namespace tally::bench
