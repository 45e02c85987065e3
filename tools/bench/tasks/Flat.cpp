#include "Examples.h"
#include "tools/bench/tasks/Tasks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace tally::bench {

static std::string kernelName(Op op) {
  switch (op) {
  case Op::Sum:
    return "sum";
  case Op::Min:
    return "min";
  case Op::Max:
    return "max";
  case Op::Argmax:
    return "argmax";
  case Op::HasNan:
    return "has_nan";
  case Op::HasNanOrInf:
    return "has_nan_or_inf";
  case Op::ScaleCheck:
    return "scale_check";
  case Op::CombineSum:
    return "combine_sum";
  case Op::CombineProd:
    return "combine_prod";
  case Op::CombineMin:
    return "combine_min";
  case Op::CombineMax:
    return "combine_max";
  case Op::Statistics:
    return "statistics";
  case Op::Health:
    return "health";
  case Op::Var:
    return "var";
  case Op::Norm:
    return "norm";
  }
  llvm_unreachable("unknown op");
}

static bool looksForFaults(Op op) {
  return llvm::is_contained(
      {Op::HasNan, Op::HasNanOrInf, Op::ScaleCheck, Op::Statistics, Op::Health},
      op);
}

namespace {

/// Checks every result, and every bit of a written tensor.
class FlatWorkload : public Workload {
public:
  FlatWorkload(Platform &platform, Work work)
      : Workload(platform, work.tensorBytes(), work), work(work),
        b(randomData(work.dtype, work.count, /*seed=*/2)) {
    Data a = randomData(work.dtype, work.count, /*seed=*/1);
    if (work.traffic() == Traffic::Read)
      plantExtremes(a);
    cases.push_back(makeCase(a));
    if (looksForFaults(work.op)) {
      addFaults(a);
      cases.push_back(makeCase(a));
    }
    if (work.traffic() == Traffic::TwoReadsOneWrite)
      fill(buffers.b, b);
  }

  std::vector<Contender> peers() override { return platform.peers(work); }

private:
  /// Inputs, and the right results for them.
  struct Case {
    Data a;
    std::vector<ExpectedScalar> scalars;
    std::vector<std::byte> writtenPeriod;
  };

  Case makeCase(Data a) const {
    std::vector<ExpectedScalar> scalars = expectedScalars(work.op, a);
    std::vector<std::byte> written;
    if (work.traffic() != Traffic::Read)
      written = pack(work.dtype, expectedPeriod(work.op, a, b));
    return {std::move(a), std::move(scalars), std::move(written)};
  }

  void loadTimedInputs() override {
    if (loaded != &cases.front())
      prepare(cases.front());
  }

  std::string check(const Contender &contender,
                    llvm::function_ref<void()> replay) override {
    for (const Case &input : cases) {
      prepare(input);
      replay();
      std::string mistake = checkScalars(contender, input.scalars);
      if (!mistake.empty())
        return mistake;
      if (work.traffic() != Traffic::Read && !tensorIsRight(input))
        return "wrote wrong elements";
    }
    return "";
  }

  void prepare(const Case &input) {
    if (loaded != &input || work.traffic() == Traffic::InPlace)
      fill(buffers.a, input.a);
    loaded = &input;
    poisonScalars();
    if (work.traffic() == Traffic::TwoReadsOneWrite)
      poisonOutputs();
  }

  bool tensorIsRight(const Case &input) {
    std::byte *written =
        work.traffic() == Traffic::InPlace ? buffers.a : buffers.out;
    std::vector<std::byte> period(input.writtenPeriod.size());
    platform.stream->download(period.data(), written, period.size());
    return period == input.writtenPeriod &&
           platform.repeats(written, period.size(), slotBytes) &&
           slotsAreEqual(written);
  }

  Work work;
  Data b;
  /// The first is timed. A second has NaN and Inf, for ops that look for them.
  std::vector<Case> cases;
  /// The case whose inputs are in the buffers, if any.
  const Case *loaded = nullptr;
};

class FlatTask : public Task {
public:
  explicit FlatTask(Work work) : work(work) {}

  Facts facts() const override {
    return {kernelName(work.op), work.dtype, work.count, work.movedBytes()};
  }

  Kernel kernel() const override {
    if (work.op == Op::Statistics)
      return Kernel::fromSource(examples::statistics,
                                "examples/statistics.mlir");
    return Kernel::fromLibrary(kernelName(work.op), work.dtype);
  }

  Call call(const Device &device, const Operands &operands) const override {
    auto tensor = [&](std::byte *data) {
      return View{&device, data, work.dtype, {work.count}};
    };
    if (work.op == Op::ScaleCheck)
      return {{tensor(operands.a), f32Scalar(scale)}, {Omitted{}}};
    if (work.traffic() == Traffic::TwoReadsOneWrite)
      return {{tensor(operands.a), tensor(operands.b)}, {tensor(operands.out)}};
    return {{tensor(operands.a)}, {}};
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    return std::make_unique<FlatWorkload>(platform, work);
  }

private:
  Work work;
};

} // namespace

std::shared_ptr<Task> flatTask(Work work) {
  return std::make_shared<FlatTask>(work);
}

} // namespace tally::bench
