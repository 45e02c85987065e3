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

static Work workOn(Slice slice, Work whole) {
  whole.count -= slice != Slice::Whole;
  return whole;
}

static uint64_t firstOf(Slice slice) { return slice == Slice::AllButFirst; }

static Operands operandsOf(Slice slice, DType dtype, const Operands &whole) {
  size_t bytes = firstOf(slice) * bytesOf(dtype);
  if (bytes == 0)
    return whole;
  return {whole.a + bytes, whole.b + bytes, whole.out + bytes, whole.results};
}

namespace {

/// Checks every result, and every bit of a written tensor.
class FlatWorkload : public Workload {
public:
  FlatWorkload(Platform &platform, Work work, Slice slice)
      : Workload(platform, work.tensorBytes(), work), work(work), slice(slice),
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

  std::vector<Contender> peers() override {
    std::vector<Contender> all = platform.peers(workOn(slice, work));
    for (Contender &peer : all)
      peer.launch = [this, launch = peer.launch](const Operands &whole) {
        launch(operandsOf(slice, work.dtype, whole));
      };
    return all;
  }

private:
  /// Inputs, and the right results for them.
  struct Case {
    Data a;
    std::vector<ExpectedScalar> scalars;
    std::vector<std::byte> writtenPeriod;
  };

  Case makeCase(Data a) const {
    std::vector<ExpectedScalar> scalars = expectedScalars(
        work.op, sliceOf(a, firstOf(slice), workOn(slice, work).count));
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
    if (!slotsAreEqual(written) ||
        (slice != Slice::Whole && !checkAndFillGap(input, written)))
      return false;
    std::vector<std::byte> period(input.writtenPeriod.size());
    platform.stream->download(period.data(), written, period.size());
    return period == input.writtenPeriod &&
           platform.repeats(written, period.size(), slotBytes);
  }

  /// Whether the element outside the slice is untouched. It then gets the value
  /// that makes the tensor periodic.
  bool checkAndFillGap(const Case &input, std::byte *written) {
    uint64_t index = slice == Slice::AllButFirst ? 0 : work.count - 1;
    size_t inPeriod = index % input.a.period.size();
    size_t size = bytesOf(work.dtype);
    std::vector<std::byte> found(size);
    platform.stream->download(found.data(), written + index * size, size);
    platform.stream->upload(written + index * size,
                            &input.writtenPeriod[inPeriod * size], size);
    return found == (work.traffic() == Traffic::InPlace
                         ? pack(work.dtype, {input.a.period[inPeriod]})
                         : std::vector(size, poison));
  }

  /// On the whole arrays.
  Work work;
  Slice slice;
  Data b;
  /// The first is timed. A second has NaN and Inf, for ops that look for them.
  std::vector<Case> cases;
  /// The case whose inputs are in the buffers, if any.
  const Case *loaded = nullptr;
};

class FlatTask : public Task {
public:
  FlatTask(Work whole, Slice slice)
      : whole(whole), slice(slice), work(workOn(slice, whole)) {}

  Facts facts() const override {
    return {kernelName(work.op), work.dtype, work.count, work.movedBytes()};
  }

  Kernel kernel() const override {
    if (work.op == Op::Statistics && work.dtype == DType::BF16)
      return Kernel::fromSource(examples::statisticsBF16,
                                "tools/bench/kernels/statistics_bf16.mlir");
    if (work.op == Op::Statistics)
      return Kernel::fromSource(examples::statistics,
                                "examples/statistics.mlir");
    return Kernel::fromLibrary(kernelName(work.op), work.dtype);
  }

  Call call(const Device &device, const Operands &arrays) const override {
    Operands operands = operandsOf(slice, work.dtype, arrays);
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
    return std::make_unique<FlatWorkload>(platform, whole, slice);
  }

private:
  Work whole;
  Slice slice;
  Work work;
};

} // namespace

std::shared_ptr<Task> flatTask(Work work, Slice slice) {
  return std::make_shared<FlatTask>(work, slice);
}

} // namespace tally::bench
