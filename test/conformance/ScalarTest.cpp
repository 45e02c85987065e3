// Every scalar op and cast against the interpreter, on the operands that are
// hardest to get right.

#include "tally/Error.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/harness/Tiles.h"
#include "test/conformance/programs/KernelWriter.h"
#include "test/conformance/programs/ScalarPrograms.h"

#include <cmath>
#include <xmmintrin.h>

using namespace conformance;
using namespace tally;

static void addWithNeighbours(Array &values, DType type, uint64_t bits) {
  for (uint64_t near : {bits - 1, bits, bits + 1})
    for (uint64_t either :
         {near, isFloat(type) ? near ^ signBitOf(type) : -near})
      values.push_back(either & maskOf(type));
}

/// Ties of each narrower float type, and the values just beside them, which a
/// cast that rounds twice takes for ties.
static void addRoundingTraps(Array &values, DType type, Random &random) {
  for (DType narrow : floatTypes) {
    if (!isFloat(type)) {
      for (unsigned top = precisionOf(narrow); top < widthOf(type); ++top)
        for (uint64_t halves : {1, 3})
          addWithNeighbours(values, type,
                            (uint64_t(1) << top) +
                                (halves << (top - precisionOf(narrow))));
    } else if (widthOf(narrow) < widthOf(type)) {
      Array lower = {0, 1, 2, smallestNormal(narrow) - 1,
                     largestFinite(narrow)};
      if (widthOf(narrow) == 8)
        for (uint64_t bits = 0; bits < largestFinite(narrow); ++bits)
          lower.push_back(bits);
      while (lower.size() < 100)
        lower.push_back(random.between(1, largestFinite(narrow)));
      for (uint64_t bits : lower) {
        long double gap = bits ? decode(narrow, bits) - decode(narrow, bits - 1)
                               : decode(narrow, 1);
        addWithNeighbours(values, type,
                          encode(type, decode(narrow, bits) + gap / 2));
      }
    }
  }
}

static Array singleOperands(DType type, Random &random) {
  if (widthOf(type) <= 16) {
    // Repeats fill a whole step, which runs other code than a row's edge.
    Array values = allValues(type);
    while (values.size() < 5000)
      values.push_back(random.bits() & maskOf(type));
    return values;
  }
  Array values = edgeValues(type);
  addRoundingTraps(values, type, random);
  // Where a cast to an integer saturates or wraps.
  for (int exponent = 0; exponent <= 64; ++exponent)
    addWithNeighbours(values, type,
                      isFloat(type) ? encode(type, std::ldexp(1, exponent))
                                    : uint64_t(1) << exponent % 64);
  while (values.size() < 8192)
    values.push_back(random.oneIn(2) ? random.bits() & maskOf(type)
                                     : random.array(type, 1, Flavour::Wide)[0]);
  return values;
}

static Arrays everyCombination(const Array &values, size_t arity) {
  Arrays rows(arity);
  size_t count = std::pow(values.size(), arity);
  for (size_t i = 0, stride = 1; i < arity; ++i, stride *= values.size())
    for (size_t j = 0; j < count; ++j)
      rows[i].push_back(values[j / stride % values.size()]);
  return rows;
}

/// Products that are exact ties, for the least addend to break, and addends
/// that leave only a product's rounding error.
static void addFusionTraps(Arrays &rows, DType type, Random &random) {
  auto add = [&](uint64_t a, uint64_t b, uint64_t c) {
    rows[0].push_back(a);
    rows[1].push_back(b);
    rows[2].push_back(c);
  };
  int precision = precisionOf(type);
  for (int split = 2; split < precision - 1; ++split)
    for (int odd : {1, 3})
      for (uint64_t least : {uint64_t(1), signBitOf(type) + 1})
        add(encode(type, 1024 * (1 + std::ldexp(odd, -split))),
            encode(type, 1 + std::ldexp(1, split - precision)), least);
  for (unsigned round = 0; round < 500; ++round) {
    Array pair = random.array(type, 2, Flavour::Wide);
    add(pair[0], pair[1],
        encode(type, -decode(type, pair[0]) * decode(type, pair[1])));
  }
}

static Arrays hardOperands(DType type, size_t arity, Random &random) {
  if (arity == 1)
    return {singleOperands(type, random)};
  Arrays rows = everyCombination(edgeValues(type), arity);
  if (arity == 3)
    addFusionTraps(rows, type, random);
  for (Array &row : rows) {
    for (uint64_t bits : random.array(type, 3000, Flavour::Special))
      row.push_back(bits);
    for (unsigned i = 0; i < 3000; ++i)
      row.push_back(random.bits() & maskOf(type));
  }
  return rows;
}

static void testProgram(Stream &stream, const Program &program) {
  Subject subject(program.text);
  subject.stopIfRefused(stream);
  const std::vector<Parameter> &rows = subject.signature().arguments;
  Random random(program.name);
  DType type = rows.front().dtype;
  bool triesEveryPair = program.name.starts_with("Rule2_BinaryOps") &&
                        widthOf(type) == 8 && type != DType::Bool;
  Arrays arguments = triesEveryPair ? everyCombination(allValues(type), 2)
                                    : hardOperands(type, rows.size(), random);
  subject.expectConforms(stream, subject.sample(arguments));
  // The hardest operands come first: run them through the edge's code too.
  for (Array &row : arguments)
    row.resize(1000);
  subject.expectConforms(stream, subject.sample(arguments));
}

static void testOnSpecialValues(Stream &stream, const Subject &subject) {
  Random random(2);
  for (size_t size : {1000, 5000})
    subject.expectConforms(stream,
                           subject.sample(random, size, Flavour::Special));
}

/// Every op on constants of one type, which the compiler is free to fold.
static std::string constantsProgram(DType type, Types castTypes) {
  Random random(mlirName(type));
  KernelWriter writer;
  writer.rowArgument(type);
  for (const ScalarOp &op : scalarOps()) {
    if (op.operands.back() != type ||
        (op.isConversion && !contains(castTypes, op.result)))
      continue;
    for (unsigned round = 0; round < 4; ++round) {
      Values operands;
      for (DType operand : op.operands)
        operands.push_back(
            writer.constant(operand, random.pick(edgeValues(operand))));
      Value value = writer.apply(op, operands);
      if (isFloat(value.type))
        value = writer.convert("arith.bitcast", value, integerLike(value.type));
      writer.result(value, op.head);
    }
  }
  return writer.text();
}

static const TestFamily family([] {
  std::vector<Program> programs = scalarPrograms(scalarTypes);
  std::vector<Program> forTiles = scalarPrograms(tileTypes);
  for (size_t i = 0; i < programs.size(); ++i)
    addDeviceTest(
        "Scalar", programs[i].name,
        [program = programs[i], forTile = forTiles[i]](Stream &stream) {
          testProgram(stream, isTile(stream) ? forTile : program);
        });
  for (const Program &program : idiomPrograms())
    addDeviceTest("Scalar", program.name, [&program](Stream &stream) {
      testOnSpecialValues(stream, Subject(program.text));
    });
  for (const Program &program : identityPrograms())
    addDeviceTest("Scalar", program.name, [&program](Stream &stream) {
      testOnSpecialValues(
          stream, Subject(program.text).withSchedule(smallMapSchedule(stream)));
    });
  for (DType type : scalarTypes)
    addDeviceTest("Scalar", "Rule2_FoldedConstants_" + mlirName(type),
                  [type](Stream &stream) {
                    Subject subject(
                        constantsProgram(type, typesOf(stream.device())));
                    subject.expectConforms(stream, subject.sample({{0}}));
                  });
});

DEVICE_TEST(Scalar, Rule2_CallersFloatModeIsIgnored) {
  Subject subject(R"(
    tally.kernel @third(%x: tensor<?xf32>) -> (y: tensor<?xf32>, root: f32) {
      %three = arith.constant 3.0 : f32
      %root = math.sqrt %three : f32
      %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
        %q = arith.divf %v, %three : f32
        tally.yield %q : f32
      }
      tally.return %y, %root : tensor<?xf32>, f32
    })");
  Random random(2);
  Sample sample = subject.sample(random, 100000, Flavour::Special);

  constexpr unsigned subnormalsAreZero = 0x40;
  unsigned before = _mm_getcsr();
  unsigned mode = before | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | subnormalsAreZero;
  _mm_setcsr(mode);
  // New threads inherit the mode.
  std::shared_ptr<Device> cpu = openCpu(3);
  Arrays results = subject.run(
      stream.device().target() == "cpu" ? *cpu->createStream() : stream,
      sample.arguments);
  unsigned after = _mm_getcsr();
  _mm_setcsr(before);

  subject.expectResults(sample, results);
  EXPECT_EQ(after & ~_MM_EXCEPT_MASK, mode & ~_MM_EXCEPT_MASK);
}

TEST(Scalar, Rule2_InexactOpsAreRefused) {
  auto kernelWith = [](const std::string &op) {
    return Kernel::fromSource(
        "tally.kernel @k(%x: tensor<?xi8>, %f: f32, %i: i32) -> (f: f32) {\n"
        "  %unused = " +
            op + "\n  tally.return %f : f32\n}",
        "refused.mlir");
  };
  EXPECT_NO_THROW(kernelWith("arith.addf %f, %f : f32"));
  for (const char *op :
       {"arith.addf %f, %f fastmath<contract> : f32",
        "arith.addi %i, %i overflow<nsw> : i32", "arith.divsi %i, %i : i32",
        "arith.shli %i, %i : i32", "arith.fptosi %f : f32 to i32",
        "arith.maxnumf %f, %f : f32", "arith.remf %f, %f : f32"})
    EXPECT_THROW(kernelWith(op), Error) << op;
}
