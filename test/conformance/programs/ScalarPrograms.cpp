#include "test/conformance/programs/ScalarPrograms.h"
#include "test/conformance/programs/KernelWriter.h"

using namespace conformance;

namespace {

/// The body of a map over rows of one type.
struct Body {
  KernelWriter &writer;
  DType type;
  Types castTypes;
  Values x;
  Values yielded = {};
  std::vector<std::string> labels = {};

  void yield(const std::string &label, const Value &value) {
    yielded.push_back(value);
    labels.push_back(label + "_" + mlirName(value.type));
  }
};

} // namespace

static std::vector<ScalarOp> opsOn(const Body &body, size_t arity) {
  std::vector<ScalarOp> ops = scalarOps();
  std::erase_if(ops, [&](const ScalarOp &op) {
    return op.operands != std::vector(arity, body.type) ||
           (op.isConversion && !contains(body.castTypes, op.result));
  });
  return ops;
}

static void writeEveryOp(Body &body) {
  for (const ScalarOp &op : opsOn(body, body.x.size()))
    body.yield(op.head, body.writer.apply(op, body.x));
}

static void writeFusedAndUnfused(Body &body) {
  writeEveryOp(body);
  Value product = body.writer.apply("arith.mulf", {body.x[0], body.x[1]});
  body.yield("unfused", body.writer.apply("arith.addf", {product, body.x[2]}));
}

/// Two casts in a row, which a careless fold would make one.
static void writeCastChains(Body &body) {
  KernelWriter &writer = body.writer;
  for (const ScalarOp &first : opsOn(body, 1)) {
    if (!first.isConversion || first.result == body.type ||
        first.head.starts_with("tally.cast "))
      continue;
    Value middle = writer.apply(first, body.x);
    std::string label = first.head + "_" + mlirName(middle.type);
    body.yield(label, writer.convert("tally.cast", middle, body.type));
    if (first.head == "arith.truncf")
      body.yield(label, writer.convert("arith.extf", middle, body.type));
    if (isFloat(middle.type) && widthOf(middle.type) > 16) {
      if (contains(body.castTypes, DType::BF16))
        body.yield(label, writer.convert("arith.truncf", middle, DType::BF16));
      body.yield(label, writer.convert("tally.cast", middle, DType::F16));
    }
  }
}

static void writeIdentities(Body &body) {
  KernelWriter &writer = body.writer;
  Value x = body.x[0];
  Array constants = encodeAll(body.type, {0, 1, -1});
  constants.push_back(signBitOf(body.type));
  for (const ScalarOp &op : opsOn(body, 2)) {
    if (op.result != body.type)
      continue;
    // Results are folded into one word, since each costs compile time.
    Value digest = writer.constant(DType::I64, 0);
    auto absorb = [&](const Values &operands) {
      Value bits = writer.apply(op, operands);
      if (isFloat(bits.type))
        bits = writer.convert("arith.bitcast", bits, integerLike(bits.type));
      Value word = writer.convert("tally.cast", bits, DType::I64);
      Value turned = writer.apply(
          "arith.xori",
          {writer.apply("tally.shl", {digest, writer.constant(DType::I64, 7)}),
           writer.apply("tally.shr unsigned",
                        {digest, writer.constant(DType::I64, 57)})});
      digest = writer.apply("arith.addi", {turned, word});
    };
    absorb({x, x});
    for (uint64_t bits : constants) {
      absorb({x, writer.constant(body.type, bits)});
      absorb({writer.constant(body.type, bits), x});
    }
    body.yield(op.head, digest);
  }
}

/// The bits and the sign of what each op gives, NaN included.
static void writeObservedNaNs(Body &body) {
  KernelWriter &writer = body.writer;
  auto observe = [&](const std::string &label, const Value &value) {
    Value one = writer.constant(value.type, encode(value.type, 1));
    body.yield(label,
               writer.convert("arith.bitcast", value, integerLike(value.type)));
    body.yield(label, writer.apply("math.copysign", {one, value}));
  };
  for (size_t arity : {1, 2, 3})
    for (const ScalarOp &op : opsOn(body, arity))
      if (isFloat(op.result)) {
        Values operands = {body.x[0], body.x[1], body.x[0]};
        operands.resize(arity);
        observe(op.head, writer.apply(op, operands));
      }
  // One side is computed and the other loaded, which keeps its payload.
  Value isNegative = writer.apply(ScalarOp{"arith.cmpf olt,", {}, DType::Bool},
                                  {body.x[1], writer.constant(body.type, 0)});
  Value root = writer.apply("math.sqrt", {body.x[1]});
  observe("select",
          writer.apply("arith.select", {isNegative, root, body.x[0]}));
}

/// Looks like absf and negf, but moves bits: a NaN keeps its payload.
static void writeSignMasks(Body &body) {
  KernelWriter &writer = body.writer;
  DType integer = integerLike(body.type);
  uint64_t sign = signBitOf(body.type);
  auto x = body.x.begin();
  for (auto [head, mask] : {std::pair("arith.andi", sign - 1),
                            {"arith.xori", sign},
                            {"arith.ori", sign}})
    for (DType stored : {integer, body.type}) {
      Value bits = writer.convert("arith.bitcast", *x++, integer);
      Value masked = writer.apply(head, {bits, writer.constant(integer, mask)});
      body.yield(head, writer.convert("arith.bitcast", masked, stored));
    }
}

/// Stores the low bits of a register that holds a float.
static void writeTruncatedBits(Body &body) {
  KernelWriter &writer = body.writer;
  auto x = body.x.begin();
  for (DType narrow : {DType::I8, DType::I16, DType::I32}) {
    if (widthOf(narrow) >= widthOf(body.type))
      break;
    Value factor = writer.constant(body.type, encode(body.type, 1.7));
    Value product = writer.apply("arith.mulf", {*x++, factor});
    Value bits =
        writer.convert("arith.bitcast", product, integerLike(body.type));
    body.yield("low", writer.convert("arith.trunci", bits, narrow));
  }
}

/// Negating the least value wraps, even if a wider register holds the result.
static void writeNegations(Body &body) {
  KernelWriter &writer = body.writer;
  auto constant = [&](double value) {
    return writer.constant(body.type, encode(body.type, value));
  };
  auto x = body.x.begin();
  for (bool compares : {false, true})
    for (const Value &negated :
         {writer.apply("arith.subi", {constant(0), *x++}),
          writer.apply("arith.muli", {*x++, constant(-1)}),
          writer.apply("arith.muli", {*x++, constant(-2)}),
          writer.apply("math.absi", {*x++})}) {
      DType wider = body.type == DType::I32 ? DType::I64 : DType::I32;
      body.yield(
          "negated",
          compares ? writer.apply(ScalarOp{"arith.cmpi slt,", {}, DType::Bool},
                                  {negated, body.x.back()})
                   : writer.convert("arith.extsi", negated, wider));
    }
}

static Program writeMap(const std::string &name, DType type, size_t arity,
                        void (*write)(Body &), Types castTypes = scalarTypes) {
  KernelWriter writer;
  Values rows;
  while (rows.size() < arity)
    rows.push_back(writer.rowArgument(type));
  Body body = {writer, type, castTypes, {}};
  Values outputs = writer.map(rows, [&](Values elements) {
    body.x = std::move(elements);
    write(body);
    return body.yielded;
  });
  for (size_t i = 0; i < outputs.size(); ++i)
    writer.result(outputs[i], body.labels[i]);
  return {name + "_" + mlirName(type), writer.text()};
}

std::vector<Program> conformance::scalarPrograms(Types castTypes) {
  std::vector<Program> programs;
  auto add = [&](const char *name, DType type, size_t arity,
                 void (*write)(Body &)) {
    programs.push_back(writeMap(name, type, arity, write, castTypes));
  };
  for (DType type : scalarTypes) {
    add("Rule2_UnaryOpsAndCasts", type, 1, writeEveryOp);
    add("Rule2_BinaryOps", type, 2, writeEveryOp);
    if (type != DType::Bool)
      add("Rule2_CastChains", type, 1, writeCastChains);
  }
  for (DType type : floatTypes) {
    add("Rule2_FusedAndUnfused", type, 3, writeFusedAndUnfused);
    add("Rule7_ObservedNaNs", type, 2, writeObservedNaNs);
  }
  return programs;
}

const std::vector<Program> &conformance::identityPrograms() {
  static const std::vector<Program> all = [] {
    std::vector<Program> programs;
    for (DType type : scalarTypes)
      if (type != DType::Bool)
        programs.push_back(
            writeMap("Rule2_Identities", type, 1, writeIdentities));
    return programs;
  }();
  return all;
}

const std::vector<Program> &conformance::idiomPrograms() {
  static const std::vector<Program> all = [] {
    std::vector<Program> programs;
    for (DType type : floatTypes) {
      programs.push_back(writeMap("Rule7_SignMasks", type, 6, writeSignMasks));
      if (widthOf(type) > 8)
        programs.push_back(
            writeMap("Rule2_TruncatedBits", type, 3, writeTruncatedBits));
    }
    for (DType type : {DType::I8, DType::I16, DType::I32})
      programs.push_back(writeMap("Rule2_Negations", type, 9, writeNegations));
    return programs;
  }();
  return all;
}
