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

  void add(const std::string &name, std::shared_ptr<Task> task,
           Target target = {}, Probe probe = nullptr) const {
    rows.push_back({(processor == Processor::Gpu ? "gpu/" : "cpu/") + name,
                    processor, std::move(task), std::move(target), probe});
  }

  void addFlat(Op op, DType dtype, const Target &target) const {
    std::shared_ptr<Task> task =
        flatTask({op, dtype, power(processor == Processor::Gpu ? 28 : 26)});
    add(task->facts().kernel + "/" + std::string(nameOf(dtype)), task, target);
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
  std::vector<DTypeInfo> types(dtypes.begin(), dtypes.end());
  // CUB's reductions have no arithmetic on fp8.
  std::erase_if(types, [](const DTypeInfo &type) {
    return isFloat(type.dtype) && type.bytes == 1;
  });

  for (Op op : {Op::Sum, Op::Min, Op::Max, Op::Argmax}) {
    double narrowPercent = op == Op::Argmax ? 80 : 93;
    for (const DTypeInfo &type : types)
      list.addFlat(op, type.dtype,
                   {type.bytes >= 4 ? 97 : narrowPercent, 0.99});
  }
  for (uint64_t count = power(13); count <= power(24); count *= 2)
    list.add("sum/f32/" + spell(count), flatTask({Op::Sum, DType::F32, count}),
             {.timesPeer = 1});
  for (Op op : {Op::HasNan, Op::HasNanOrInf})
    for (const DTypeInfo &type : dtypes)
      if (isFloat(type.dtype))
        list.addFlat(op, type.dtype, {95});
  for (DType dtype : trainingTypes)
    list.addFlat(Op::ScaleCheck, dtype, {97});
  for (Op op : combineOps)
    for (const DTypeInfo &type : types)
      list.addFlat(op, type.dtype, {95});
  list.addFlat(Op::Statistics, DType::F32, {92});
  for (Op op : {Op::Health, Op::Var, Op::Norm}) {
    list.addFlat(op, DType::F32, {90});
    list.addFlat(op, DType::BF16, {55});
  }
}

/// The target against PyTorch is in gpu_peers.py.
static void addGpuRows(const RowList &list) {
  addFlatGpuRows(list);
  list.addAxes(power(27),
               {3,         4,         8,         16,        32,    64,
                100,       128,       256,       512,       1000,  1024,
                2048,      4096,      power(13), power(14), 50257, power(16),
                power(18), power(20), power(22), power(24)},
               {85});

  list.addSegments(4, {60});
  list.addSegments(32, {60});
  list.addSegments(1024, {85});
  list.addSegments(power(22), {85});
  list.addSegments(std::nullopt, {60});

  for (DType dtype : trainingTypes)
    list.add("unscale_clip/" + std::string(nameOf(dtype)) + "/gpt2",
             clipTask(dtype, gpt2Shapes()),
             dtype == DType::F32 ? Target{85} : Target{});
  list.add("unscale_clip/f32/resnet50", clipTask(DType::F32, resnet50Shapes()));
  list.add("unscale_clip/f32/448",
           clipTask(DType::F32, Shapes(448, {16, 4096})));

  for (Matrix matrix : {Matrix{32768, 1024}, Matrix{8192, 8192}}) {
    list.add("softmax/f32/" + spell(matrix.columns), softmaxTask(matrix));
    list.add("rms_norm/f32/" + spell(matrix.columns), rmsNormTask(matrix));
  }

  std::shared_ptr<Task> sum = flatTask({Op::Sum, DType::F32, power(20)});
  list.add("warm_call/fetch", sum, {.timesPeer = 3, .peer = thrustName},
           timeFetch);
  Target overBare = {.peer = bareName, .mostSecondsOverPeer = 1e-6};
  list.add("warm_call/launch", sum, overBare, timeLaunch);
  list.add("warm_call/one_line", sum, overBare, timeOneLine);
  list.addFirstCalls({.mostSeconds = 0.1}, {.mostSeconds = 0.01});
}

/// The targets against NumPy and PyTorch are in cpu_peers.py.
static void addCpuRows(const RowList &list) {
  std::vector<Op> ops = {Op::Sum,    Op::Max,         Op::Argmax,
                         Op::HasNan, Op::HasNanOrInf, Op::ScaleCheck};
  ops.insert(ops.end(), combineOps.begin(), combineOps.end());
  for (Op op : ops)
    for (DType dtype : trainingTypes)
      list.addFlat(op, dtype, {90});
  for (Op op : {Op::Health, Op::Var})
    list.addFlat(op, DType::F32, {});

  list.addAxes(power(26), {4, 1024, power(20)}, {});
  for (uint64_t length : {32, 1024})
    list.addSegments(length, {});
  list.add("softmax/f32/1024", softmaxTask({65536, 1024}));
  list.add("unscale_clip/f32/resnet50", clipTask(DType::F32, resnet50Shapes()));
  list.addFirstCalls({}, {});
}

std::vector<Row> allRows() {
  std::vector<Row> rows;
  addGpuRows({rows, Processor::Gpu});
  addCpuRows({rows, Processor::Cpu});
  return rows;
}

} // namespace tally::bench
