#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_KERNELWRITER_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_KERNELWRITER_H

#include "test/conformance/programs/ScalarOps.h"

#include <functional>
#include <optional>

namespace conformance {

struct Value {
  std::string name;
  DType type = DType::F32;
  bool isRow = false;
  /// For an argument or a result: how the caller sees it.
  bool isUnsigned = false;
};
using Values = std::vector<Value>;

/// Writes a kernel as the text that a user would, with no use of the compiler's
/// own builder.
class KernelWriter {
public:
  Value rowArgument(DType type, bool isUnsigned = false);
  Value scalarArgument(DType type, std::optional<uint64_t> defaultBits = {},
                       bool isUnsigned = false, bool isNonNegative = false);

  /// The result's name starts with `label`, made into an identifier.
  void result(const Value &value, const std::string &label = "result");
  void resultInPlace(const Value &value, const Value &argument);

  Value constant(DType type, uint64_t bits);
  /// An op that takes nothing and gives an i64.
  Value fact(const std::string &op);
  Value index();
  Value length();
  Value asStored(const Value &value, const Value &argument);
  Value apply(const ScalarOp &op, const Values &operands);
  /// For an op whose result has the type of its last operand.
  Value apply(const std::string &head, const Values &operands);
  Value convert(const std::string &head, const Value &value, DType to);

  Values map(const Values &rows, const std::function<Values(Values)> &body);
  Values reduce(const Values &rows, const Values &init,
                const std::function<Values(Values, Values)> &combiner);
  Value check(const std::string &kind, const Value &row, const Values &init);

  std::string text() const;

private:
  Value fresh(DType type, bool isRow = false);
  /// New values with the element types of `like`.
  Values fresh(const Values &like, bool isRow);
  Value define(DType type, const std::string &op);
  void addLine(const std::string &line);
  /// The lines that `body` writes, with its yield and the closing brace.
  std::string writeRegion(const std::function<Values()> &body);

  std::vector<std::string> arguments;
  std::vector<std::string> results;
  Values returned;
  std::string lines;
  std::string indent = "  ";
  unsigned valueCount = 0;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_KERNELWRITER_H
