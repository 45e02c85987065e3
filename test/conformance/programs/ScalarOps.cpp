#include "test/conformance/programs/ScalarOps.h"
#include "runtime/tile/TileDevice.h"

#include <algorithm>

using namespace conformance;

using Ops = std::vector<ScalarOp>;

Types conformance::typesOf(const tally::Device &device) {
  return tally::tileOptionsOf(device) ? Types(tileTypes) : Types(scalarTypes);
}

bool conformance::contains(Types types, DType type) {
  return std::ranges::find(types, type) != types.end();
}

std::string conformance::mlirName(DType type) {
  if (type == DType::F8E4M3FN)
    return "f8E4M3FN";
  if (type == DType::F8E5M2)
    return "f8E5M2";
  return type == DType::Bool ? "i1" : std::string(nameOf(type));
}

DType conformance::integerLike(DType type) {
  if (bytesOf(type) <= 2)
    return bytesOf(type) == 1 ? DType::I8 : DType::I16;
  return bytesOf(type) == 4 ? DType::I32 : DType::I64;
}

static void addFloatOps(Ops &ops, DType t) {
  for (const char *head :
       {"arith.negf", "math.absf", "math.sqrt", "math.floor", "math.ceil",
        "math.trunc", "math.roundeven", "math.exp", "math.log", "math.tanh",
        "math.rsqrt", "tally.canonical_nan"})
    ops.push_back({head, {t}, t});
  for (const char *head : {"math.isnan", "math.isinf", "math.isfinite"})
    ops.push_back({head, {t}, DType::Bool});
  for (const char *head :
       {"arith.addf", "arith.subf", "arith.mulf", "arith.divf",
        "arith.maximumf", "arith.minimumf", "math.copysign"})
    ops.push_back({head, {t, t}, t});
  for (std::string predicate :
       {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt",
        "uge", "ult", "ule", "une", "uno", "true"})
    ops.push_back({"arith.cmpf " + predicate + ",", {t, t}, DType::Bool});
  ops.push_back({"math.fma", {t, t, t}, t});
}

static void addIntegerOps(Ops &ops, DType t) {
  ops.push_back({"math.absi", {t}, t});
  for (std::string name : {"addi", "subi", "muli", "andi", "ori", "xori",
                           "maxsi", "maxui", "minsi", "minui"})
    ops.push_back({"arith." + name, {t, t}, t});
  for (std::string predicate :
       {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"})
    ops.push_back({"arith.cmpi " + predicate + ",", {t, t}, DType::Bool});
  if (t == DType::Bool)
    return;
  for (std::string name : {"div", "rem", "shl", "shr"}) {
    ops.push_back({"tally." + name, {t, t}, t});
    ops.push_back({"tally." + name + " unsigned", {t, t}, t});
  }
}

static void addConversions(Ops &ops, DType from, DType to) {
  auto add = [&](const char *head) { ops.push_back({head, {from}, to, true}); };
  auto bits = [](DType type) {
    return type == DType::Bool ? 1 : widthOf(type);
  };
  add("tally.cast");
  if (!isFloat(from) || !isFloat(to))
    add("tally.cast unsigned");
  if (isFloat(to))
    add("tally.cast saturate");
  if (isFloat(to) && !isFloat(from))
    add("tally.cast unsigned saturate");
  if (bits(from) == bits(to)) {
    add("arith.bitcast");
  } else if (isFloat(from) && isFloat(to)) {
    add(bits(from) < bits(to) ? "arith.extf" : "arith.truncf");
  } else if (!isFloat(from) && !isFloat(to)) {
    add(bits(from) < bits(to) ? "arith.extsi" : "arith.trunci");
    if (bits(from) < bits(to))
      add("arith.extui");
  }
}

Ops conformance::scalarOps(Types types) {
  Ops ops;
  for (DType type : types) {
    (isFloat(type) ? addFloatOps : addIntegerOps)(ops, type);
    ops.push_back({"arith.select", {DType::Bool, type, type}, type});
    for (DType to : types)
      addConversions(ops, type, to);
  }
  return ops;
}
