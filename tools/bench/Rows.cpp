#include "tools/bench/Rows.h"

#include "tools/bench/latency/Probes.h"
#include "tools/bench/tasks/Tasks.h"

namespace tally::bench {

static constexpr std::array combineOps = {Op::CombineSum, Op::CombineProd,
                                          Op::CombineMin, Op::CombineMax};
static constexpr std::array trainingTypes = {DType::F32, DType::F16,
                                             DType::BF16};

static constexpr uint64_t power(unsigned exponent) {
  return uint64_t(1) << exponent;
}

static Target beside(const char *peer, double times) {
  return {.timesPeers = {{peer, times}}};
}

static std::string spell(uint64_t size) {
  return size > 4096 && std::has_single_bit(size)
             ? "2^" + std::to_string(std::countr_zero(size))
             : std::to_string(size);
}

namespace {

/// Adds rows for one processor, mostly named PROCESSOR/KERNEL/TYPE[/DETAIL].
struct RowList {
  std::vector<Row> &rows;
  Processor processor;
  std::string id = "";

  RowList group(const char *newId) const { return {rows, processor, newId}; }
  bool isGpu() const { return processor == Processor::Gpu; }
  uint64_t usualCount() const { return power(isGpu() ? 28 : 26); }

  void add(const std::string &name, std::shared_ptr<Task> task,
           Target target = {}, Probe probe = nullptr) const {
    rows.push_back({.id = id,
                    .name = (isGpu() ? "gpu/" : "cpu/") + name,
                    .processor = processor,
                    .task = std::move(task),
                    .bufferBytes = power(isGpu() ? 31 : 30),
                    .target = std::move(target),
                    .probe = probe});
  }

  void addNamed(const std::shared_ptr<Task> &task, const std::string &detail,
                const Target &target) const {
    Facts facts = task->facts();
    add(facts.kernel + "/" + std::string(nameOf(facts.dtype)) + detail, task,
        target);
  }

  void addFlat(Op op, DType dtype, const Target &target) const {
    addNamed(flatTask({op, dtype, usualCount()}), "", target);
  }

  void addSlices(Op op, DType dtype) const {
    Work work{op, dtype, usualCount()};
    std::shared_ptr<Task> whole = flatTask(work);
    for (auto [slice, detail] : {std::pair{Slice::AllButLast, "/odd"},
                                 {Slice::AllButFirst, "/misaligned"}}) {
      addNamed(flatTask(work, slice), detail, beside(alignedName, 1 / 1.1));
      rows.back().aligned = whole;
    }
  }

  void addFused() const {
    // On the GPU, the ceiling for three arrays of the usual size would not fit.
    uint64_t count = isGpu() ? usualCount() / 2 : usualCount();
    for (Fused kernel : {Fused::Cosine, Fused::MaskedError, Fused::LogSumExp})
      addNamed(fusedTask(kernel, count), "", {});
  }

  void addTenfold(Op op, double percent) const {
    Work work{op, DType::F32, 10 * usualCount()};
    addNamed(flatTask(work), "/10x",
             {.percentOfCeiling = percent, .scratchUnder = power(20)});
    rows.back().bufferBytes = work.tensorBytes();
  }

  void addAxes(uint64_t elements, std::initializer_list<uint64_t> widths,
               const Target &target) const {
    for (int64_t axis : {0, 1})
      for (uint64_t columns : widths)
        add("sum/f32/axis" + std::to_string(axis) + "/" + spell(columns),
            axisSumTask({elements / columns, columns}, axis), target);
  }

  void addSegments(std::optional<uint64_t> length, const Target &target) const {
    add("sum/f32/segments/" + (length ? spell(*length) : "pareto"),
        segmentSumTask(power(26), length), target);
  }

  void addFirstCalls(const Target &cold, const Target &fromDisk) const {
    add("first_call/cold", flatTask(firstCallWork), cold, timeColdStart);
    add("first_call/disk", flatTask(firstCallWork), fromDisk, timeDiskStart);
  }
};

} // namespace

static void addFlatGpuRows(const RowList &list) {
  for (Op op : {Op::Sum, Op::Min, Op::Max, Op::Argmax}) {
    double narrowPercent = op == Op::Argmax ? 80 : 93;
    for (const DTypeInfo &type : dtypes) {
      Target target{type.bytes >= 4 ? 97 : narrowPercent};
      if (peersHaveArithmetic(type.dtype))
        target.timesPeers = {{cubName, 0.99}};
      list.group("G1").addFlat(op, type.dtype, target);
    }
  }
  for (uint64_t count = power(13); count <= power(24); count *= 2)
    list.group("G2").add("sum/f32/" + spell(count),
                         flatTask({Op::Sum, DType::F32, count}),
                         {.timesPeers = {{cubName, 1}, {reproducibleName, 2}}});
  for (Op op : {Op::HasNan, Op::HasNanOrInf})
    for (const DTypeInfo &type : dtypes)
      if (isFloat(type.dtype))
        list.group("G4").addFlat(op, type.dtype, {95});
  for (DType dtype : trainingTypes)
    list.group("G5").addFlat(Op::ScaleCheck, dtype, {97});
  for (Op op : combineOps)
    for (const DTypeInfo &type : dtypes)
      list.group("G6").addFlat(op, type.dtype, {95});

  RowList statistics = list.group("G7");
  statistics.addFlat(Op::Statistics, DType::F32, {92});
  statistics.addFlat(Op::Statistics, DType::BF16, {70});
  for (Op op : {Op::Health, Op::Var, Op::Norm}) {
    statistics.addFlat(op, DType::F32, {90});
    statistics.addFlat(op, DType::BF16, {55});
  }

  RowList odd = list.group("odd");
  for (DType dtype : {DType::F32, DType::F16, DType::I8})
    odd.addSlices(Op::Sum, dtype);
  for (Op op : {Op::HasNanOrInf, Op::ScaleCheck})
    odd.addSlices(op, DType::BF16);
  for (Op op : {Op::Argmax, Op::ScaleCheck, Op::CombineSum, Op::Statistics})
    odd.addSlices(op, DType::F32);
  list.group("fused").addFused();
}

static void addHostGpuRows(const RowList &list) {
  std::shared_ptr<Task> sum = flatTask({Op::Sum, DType::F32, power(20)});
  list.group("G3").add("warm_call/fetch", sum, beside(thrustName, 3),
                       timeFetch);
  Target overBare = {.mostSecondsOverBare = 1e-6};
  list.group("G12").add("warm_call/launch", sum, overBare, timeLaunch);
  list.group("G12").add("warm_call/one_line", sum, overBare, timeOneLine);
  list.group("G11").addFirstCalls({.mostSeconds = 0.1}, {.mostSeconds = 0.01});
}

/// The target against PyTorch is in results.py.
static void addGpuRows(const RowList &list) {
  addFlatGpuRows(list);
  list.group("G8").addAxes(
      power(27), {3,         4,         8,         16,        32,    64,
                  100,       128,       256,       512,       1000,  1024,
                  2048,      4096,      power(13), power(14), 50257, power(16),
                  power(18), power(20), power(22), power(24)},
      {85});

  RowList segments = list.group("G9");
  segments.addSegments(4, {60});
  segments.addSegments(32, {60});
  segments.addSegments(1024, {85});
  segments.addSegments(power(22), {85});
  segments.addSegments(std::nullopt, {60});

  RowList stages = list.group("stages");
  for (DType dtype : trainingTypes)
    stages.addNamed(clipTask(dtype, gpt2Shapes()), "/gpt2",
                    dtype == DType::F32 ? Target{85} : Target{});
  stages.addNamed(clipTask(DType::F32, resnet50Shapes()), "/resnet50", {});
  stages.addNamed(clipTask(DType::F32, Shapes(448, {16, 4096})), "/448", {});
  for (Matrix matrix : {Matrix{32768, 1024}, Matrix{8192, 8192}}) {
    stages.add("softmax/f32/" + spell(matrix.columns), softmaxTask(matrix));
    stages.add("rms_norm/f32/" + spell(matrix.columns), rmsNormTask(matrix));
  }
  addHostGpuRows(list);

  // Last, since other buffers take another process.
  RowList large = list.group("large");
  large.addTenfold(Op::Sum, 97);
  large.addTenfold(Op::ScaleCheck, 97);
  large.addTenfold(Op::Statistics, 92);
}

/// The targets against NumPy and PyTorch are in results.py.
static void addCpuRows(const RowList &list) {
  std::vector<Op> ops = {Op::Sum,    Op::Max,         Op::Argmax,
                         Op::HasNan, Op::HasNanOrInf, Op::ScaleCheck};
  ops.insert(ops.end(), combineOps.begin(), combineOps.end());
  for (Op op : ops)
    for (DType dtype : trainingTypes)
      list.group("C1").addFlat(op, dtype, {90});
  for (Op op : {Op::Health, Op::Var})
    list.group("C2").addFlat(op, DType::F32, {});

  RowList odd = list.group("odd");
  for (Op op : {Op::Sum, Op::CombineSum})
    odd.addSlices(op, DType::F32);
  odd.addSlices(Op::ScaleCheck, DType::BF16);
  list.group("fused").addFused();

  RowList many = list.group("rows");
  many.addAxes(power(26), {4, 1024, power(20)}, {});
  for (uint64_t length : {32, 1024})
    many.addSegments(length, {});
  RowList stages = list.group("stages");
  stages.add("softmax/f32/1024", softmaxTask({65536, 1024}));
  stages.addNamed(clipTask(DType::F32, resnet50Shapes()), "/resnet50", {});
  list.group("first").addFirstCalls({}, {});

  for (Op op : {Op::Sum, Op::ScaleCheck})
    list.group("large").addTenfold(op, 90);
}

std::vector<Row> allRows() {
  std::vector<Row> rows;
  addGpuRows({rows, Processor::Gpu});
  addCpuRows({rows, Processor::Cpu});
  return rows;
}

} // namespace tally::bench
