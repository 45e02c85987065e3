// UnscaleAndClip gives the bits of the library's unscale_clip. It differs in
// taking the scale itself, which spares a launch for the reciprocal, and in
// telling a NaN from an Inf, which cannot be looked up after zero_grad().

#include "python/src/GradientKernels.h"

#include "tally/KernelBuilder.h"

#include <map>

namespace tally::python {

namespace {
/// A kernel's gradients as they are stored, and unscaled in the accumulator.
struct Gradients {
  Expr stored, unscaled;
};
} // namespace

static Gradients declareScaled(KernelBuilder &k, const Expr &x) {
  DType wide = x.dtype() == DType::F64 ? DType::F64 : DType::F32;
  // PyTorch's reciprocal is f32 for all types too.
  Expr inverse = 1 / k.scalar<float>("scale");
  return {x, x.as(wide) * inverse.as(wide)};
}

static Expr narrow(KernelBuilder &k, const Gradients &g) {
  return k.asStored(g.unscaled.as(g.stored.dtype()), g.stored);
}

/// -1 if it never holds, which as an unsigned number is past all others.
static Expr findFirst(KernelBuilder &k, const Expr &holds) {
  return min(select(holds, k.index(), -1).as(DType::U64)).as(DType::I64);
}

/// Two plain indices cost less than one code for each element, for the lowering
/// keeps them in 32 bits.
static Expr findFault(KernelBuilder &k, const Expr &x) {
  Expr bad = findFirst(k, !isFinite(x)), nan = findFirst(k, isNaN(x));
  return select(bad < 0, -1, 2 * bad + (nan == bad).as(DType::I64));
}

static void reportFault(KernelBuilder &k, const Expr &x) {
  Expr fault = findFault(k, x);
  k.result("found", fault >= 0);
  k.result("fault", fault);
}

static void writeClipped(KernelBuilder &k, const Gradients &g,
                         const Expr &maxNorm, const Expr &length,
                         const Expr &found) {
  Expr padded = length + 1e-6;
  Expr clipped = g.unscaled * select(padded <= maxNorm, 1, maxNorm / padded);
  k.resultInPlace(g.stored,
                  select(found, g.stored, clipped.as(g.stored.dtype())));
}

static void measure(KernelBuilder &k, const Gradients &g, bool clips) {
  Expr fault = findFault(k, narrow(k, g));
  Expr length = norm(g.unscaled);
  Expr found = fault >= 0 || !isFinite(length);
  if (clips)
    writeClipped(k, g, k.scalar("max_norm", length.dtype()), length, found);
  k.result("found", found);
  k.result("fault", fault);
  k.result("norm", length);
}

static void apply(KernelBuilder &k, const Gradients &g) {
  Expr maxNorm = k.scalar("max_norm", g.unscaled.dtype());
  Expr length = k.scalar("norm", g.unscaled.dtype());
  writeClipped(k, g, maxNorm, length, k.scalar<bool>("found"));
}

static void unscale(KernelBuilder &k, const Gradients &g) {
  k.resultInPlace(g.stored, g.unscaled.as(g.stored.dtype()));
  reportFault(k, narrow(k, g));
}

static void watch(KernelBuilder &k, const Expr &x) {
  Expr stamp = k.scalar<int64_t>("stamp");
  Expr least = k.scalar<int64_t>("least");
  Expr lowered = minimum(least, stamp + hasNaN(x).as(DType::I64));
  k.result("least", select(hasNaNOrInf(x), lowered, least));
}

static Kernel build(GradientPass pass, DType element) {
  static constexpr std::array names = {"check", "unscale",          "measure",
                                       "apply", "unscale_and_clip", "watch"};
  KernelBuilder k(names.at(static_cast<size_t>(pass)));
  Expr x = k.row("x", element);
  switch (pass) {
  case GradientPass::Check:
    reportFault(k, x);
    break;
  case GradientPass::Unscale:
    unscale(k, declareScaled(k, x));
    break;
  case GradientPass::Measure:
  case GradientPass::UnscaleAndClip:
    measure(k, declareScaled(k, x), pass == GradientPass::UnscaleAndClip);
    break;
  case GradientPass::Apply:
    apply(k, declareScaled(k, x));
    break;
  case GradientPass::Watch:
    watch(k, x);
    break;
  }
  return k.finish();
}

const Kernel &getKernel(GradientPass pass, DType element) {
  // Never destroyed: at the process's end the driver may be gone.
  static auto &kernels = *new std::map<std::pair<GradientPass, DType>, Kernel>;
  auto found = kernels.find({pass, element});
  if (found == kernels.end())
    found =
        kernels.emplace(std::pair(pass, element), build(pass, element)).first;
  return found->second;
}

} // namespace tally::python
