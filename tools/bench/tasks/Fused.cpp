// The kernels in kernels/ that no schedule was tuned on.

#include "Examples.h"
#include "tools/bench/tasks/Tasks.h"

#include <cmath>

namespace tally::bench {
namespace {

constexpr Number rounding = 1e-5;

/// The periods have one length, and only `x` has planted elements.
struct Inputs {
  Data x, y, mask;

  /// The element of `y` or `mask` that goes with some of `x`.
  static Number beside(const Occurrences &some, const Data &data) {
    return valueOf(data.dtype,
                   data.period[some.firstIndex % data.period.size()]);
  }
};

Inputs makeInputs(uint64_t count) {
  Inputs inputs{randomData(DType::F32, count, /*seed=*/1),
                randomData(DType::F32, count, /*seed=*/2),
                randomData(DType::Bool, count, /*seed=*/3)};
  // The worst element lies far in, and a worse one is masked.
  auto plant = [&](uint64_t index, double value, bool selected) {
    inputs.x.planted[index] = floatBits(DType::F32, value);
    inputs.mask.period[index % inputs.mask.period.size()] = selected;
  };
  plant(count / 3, -12, false);
  plant(count / 7 * 6, 8, true);
  return inputs;
}

std::vector<ExpectedScalar> expectCosine(const Inputs &inputs) {
  Number dot = 0, xSquares = 0, ySquares = 0;
  for (const Occurrences &some : occurrencesIn(inputs.x)) {
    Number x = valueOf(DType::F32, some.bits);
    Number y = Inputs::beside(some, inputs.y);
    dot += x * y * some.times;
    xSquares += x * x * some.times;
    ySquares += y * y * some.times;
  }
  return {{"cosine", dot / std::sqrt(xSquares * ySquares), rounding},
          {"dot", dot, rounding}};
}

std::vector<ExpectedScalar> expectMaskedError(const Inputs &inputs) {
  Number count = 0, squares = 0, worst = 0, place = 0;
  for (const Occurrences &some : occurrencesIn(inputs.x)) {
    if (Inputs::beside(some, inputs.mask) == 0)
      continue;
    Number error = std::abs(float(valueOf(DType::F32, some.bits)) -
                            float(Inputs::beside(some, inputs.y)));
    count += some.times;
    squares += error * error * some.times;
    if (error > worst) {
      worst = error;
      place = some.firstIndex;
    }
  }
  return {{"count", count},
          {"mean", squares / count, rounding},
          {"worst", worst},
          {"place", place}};
}

std::vector<ExpectedScalar> expectLogSumExp(const Inputs &inputs) {
  Number sum = 0;
  for (const Occurrences &some : occurrencesIn(inputs.x))
    sum += std::exp(valueOf(DType::F32, some.bits)) * some.times;
  // The sum's relative error is the logarithm's absolute one.
  return {{"logsumexp", std::log(sum), rounding / std::log(sum)}};
}

struct Recipe {
  const char *name;
  const char *source;
  /// The kernel takes this many of `x`, `y` and `mask`.
  size_t arrays;
  std::vector<ExpectedScalar> (*expect)(const Inputs &);
};

/// In the order of Fused.
constexpr Recipe recipes[] = {
    {"cosine", examples::cosine, 2, expectCosine},
    {"masked_error", examples::maskedError, 3, expectMaskedError},
    {"logsumexp", examples::logSumExp, 1, expectLogSumExp}};

class FusedWorkload : public Workload {
public:
  FusedWorkload(Platform &platform, const Facts &facts, Fused which)
      : Workload(platform, facts.elements * sizeof(float),
                 {Op::Sum, DType::U8, facts.movedBytes}),
        cub(platform.fusedPeers(which, facts.elements)) {
    Inputs inputs = makeInputs(facts.elements);
    fill(buffers.a, inputs.x);
    fill(buffers.b, inputs.y);
    fill(buffers.out, inputs.mask);
    expected = recipes[size_t(which)].expect(inputs);
  }

  std::vector<Contender> peers() override { return cub; }

private:
  std::string check(const Contender &contender,
                    llvm::function_ref<void()> replay) override {
    poisonScalars();
    replay();
    return checkScalars(contender, expected);
  }

  std::vector<Contender> cub;
  std::vector<ExpectedScalar> expected;
};

class FusedTask : public Task {
public:
  FusedTask(Fused which, uint64_t count)
      : which(which), recipe(recipes[size_t(which)]), count(count) {}

  Facts facts() const override {
    uint64_t bytes = 0;
    for (size_t i = 0; i < recipe.arrays; ++i)
      bytes += count * bytesOf(types[i]);
    return {recipe.name, DType::F32, count, bytes};
  }

  Kernel kernel() const override {
    return Kernel::fromSource(recipe.source,
                              std::string("tools/bench/kernels/") +
                                  recipe.name + ".mlir");
  }

  Call call(const Device &device, const Operands &operands) const override {
    std::byte *data[] = {operands.a, operands.b, operands.out};
    Call call;
    for (size_t i = 0; i < recipe.arrays; ++i)
      call.arguments.emplace_back(View{&device, data[i], types[i], {count}});
    return call;
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    return std::make_unique<FusedWorkload>(platform, facts(), which);
  }

private:
  static constexpr DType types[] = {DType::F32, DType::F32, DType::Bool};

  Fused which;
  const Recipe &recipe;
  uint64_t count;
};

} // namespace

std::shared_ptr<Task> fusedTask(Fused kernel, uint64_t count) {
  return std::make_shared<FusedTask>(kernel, count);
}

} // namespace tally::bench
