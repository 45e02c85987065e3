#include "tools/bench/Rows.h"

#include "llvm/Support/ErrorHandling.h"

namespace tally::bench {

std::string kernelName(Op op) {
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

static constexpr std::array combineOps = {Op::CombineSum, Op::CombineProd,
                                          Op::CombineMin, Op::CombineMax};
static constexpr std::array trainingTypes = {DType::F32, DType::F16,
                                             DType::BF16};

static Row makeRow(Processor processor, Op op, DType dtype, Target target) {
  bool onGpu = processor == Processor::Gpu;
  return {(onGpu ? "gpu/" : "cpu/") + kernelName(op) + "/" +
              std::string(nameOf(dtype)),
          processor, Work{op, dtype, uint64_t(1) << (onGpu ? 28 : 26)}, target};
}

static void addGpuRows(std::vector<Row> &rows) {
  auto add = [&](Op op, DType dtype, Target target) {
    rows.push_back(makeRow(Processor::Gpu, op, dtype, target));
  };

  for (Op op : {Op::Sum, Op::Min, Op::Max, Op::Argmax}) {
    double narrowPercent = op == Op::Argmax ? 80 : 93;
    for (const DTypeInfo &type : dtypes)
      add(op, type.dtype, {type.bytes >= 4 ? 97 : narrowPercent, 0.99});
  }
  for (unsigned power = 13; power <= 24; ++power) {
    add(Op::Sum, DType::F32, {.timesCub = 1});
    rows.back().name += "/2^" + std::to_string(power);
    rows.back().work.count = uint64_t(1) << power;
  }
  for (Op op : {Op::HasNan, Op::HasNanOrInf})
    for (const DTypeInfo &type : dtypes)
      if (isFloat(type.dtype))
        add(op, type.dtype, {95});
  for (DType dtype : trainingTypes)
    add(Op::ScaleCheck, dtype, {97});
  for (Op op : combineOps)
    for (const DTypeInfo &type : dtypes)
      add(op, type.dtype, {95});
  add(Op::Statistics, DType::F32, {92});
  for (Op op : {Op::Health, Op::Var, Op::Norm}) {
    add(op, DType::F32, {90});
    add(op, DType::BF16, {55});
  }
}

/// The targets against NumPy and PyTorch are in cpu_peers.py.
static void addCpuRows(std::vector<Row> &rows) {
  std::vector<Op> ops = {Op::Sum,    Op::Max,         Op::Argmax,
                         Op::HasNan, Op::HasNanOrInf, Op::ScaleCheck};
  ops.insert(ops.end(), combineOps.begin(), combineOps.end());
  for (Op op : ops)
    for (DType dtype : trainingTypes)
      rows.push_back(makeRow(Processor::Cpu, op, dtype, {90}));
  for (Op op : {Op::Health, Op::Var})
    rows.push_back(makeRow(Processor::Cpu, op, DType::F32, {}));
}

std::vector<Row> allRows() {
  std::vector<Row> rows;
  addGpuRows(rows);
  addCpuRows(rows);
  return rows;
}

} // namespace tally::bench
