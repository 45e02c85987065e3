// exp, log, tanh and rsqrt against the C library's long double. The interpreter
// follows the same definitions as the compiler, so only these tests can tell
// that a definition misses its bound.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/KernelWriter.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace conformance;
using namespace tally;

using Real = long double;

namespace {
struct Function {
  const char *op;
  Real (*exact)(Real);
  /// In units in the last place, for f32 and f64.
  double bound;
};
} // namespace

static constexpr Function functions[] = {
    {"math.exp", [](Real x) { return std::exp(x); }, 1},
    {"math.log", [](Real x) { return std::log(x); }, 1},
    {"math.tanh", [](Real x) { return std::tanh(x); }, 3},
    {"math.rsqrt", [](Real x) { return 1 / std::sqrt(x); }, 1.5}};
static constexpr double narrowBound = 0.501;

static Subject everyFunction(DType type) {
  KernelWriter writer;
  Values outputs = writer.map({writer.rowArgument(type)}, [&](const Values &x) {
    Values values;
    for (const Function &function : functions)
      values.push_back(writer.apply(function.op, x));
    return values;
  });
  for (auto [output, function] : llvm::zip_equal(outputs, functions))
    writer.result(output, function.op);
  return Subject(writer.text());
}

static Array operandsOf(DType type) {
  if (widthOf(type) <= 16)
    return allValues(type);
  Array values = edgeValues(type);
  // Where exp overflows, turns subnormal and vanishes, and where the range
  // reductions step.
  Real least = decode(type, 1), ln2 = std::log(Real(2));
  for (Real centre : {std::log(decode(type, largestFinite(type))),
                      std::log(decode(type, smallestNormal(type))),
                      std::log(least / 2), ln2 / 4, ln2 / 2, -ln2 / 2, Real(1),
                      std::sqrt(Real(0.5)), std::sqrt(Real(2))})
    for (int distance = -100; distance <= 100; ++distance)
      values.push_back(encode(type, centre) + distance);
  Random random(2);
  for (unsigned round = 0; round < 20000; ++round)
    values.insert(
        values.end(),
        {random.bits() & maskOf(type),
         random.bits() >> random.between(0, 63) & (smallestNormal(type) - 1),
         encode(type, random.real() * std::log(least)),
         encode(type,
                std::ldexp(random.real(), int(random.between(0, 12)) - 8))});
  return values;
}

/// In units in the last place. A NaN, an infinity and a sign must be exact.
static Real errorOf(DType type, Real actual, Real exact) {
  Real rounded = decode(type, encode(type, exact));
  if (std::isnan(rounded))
    return std::isnan(actual) ? 0 : INFINITY;
  if (std::isinf(rounded) || std::signbit(actual) != std::signbit(exact))
    return actual == rounded && actual != 0 ? 0 : INFINITY;
  Real size = std::max(std::abs(exact), decode(type, smallestNormal(type)));
  return std::ldexp(std::abs(actual - exact),
                    int(precisionOf(type)) - 1 - std::ilogb(size));
}

static void testBounds(Stream &stream, DType type) {
  Subject subject = everyFunction(type);
  subject.stopIfRefused(stream);
  Array operands = operandsOf(type);
  Arrays results = subject.runBoth(stream, {operands});
  for (auto [function, row] : llvm::zip_equal(functions, results))
    for (auto [operand, result] : llvm::zip_equal(operands, row)) {
      Real x = decode(type, operand);
      double bound = widthOf(type) < 32 ? narrowBound : function.bound;
      // At these the result is special, or one that users count on.
      if (x == 0 || std::isinf(x))
        bound = 0;
      ASSERT_LE(errorOf(type, decode(type, result), function.exact(x)), bound)
          << function.op << " of " << describe(type, operand) << " is "
          << describe(type, result);
    }
}

static const TestFamily family([] {
  for (DType type : floatTypes)
    addDeviceTest("Function", "Rule2_ErrorBounds_" + mlirName(type),
                  [type](Stream &stream) { testBounds(stream, type); });
});
