#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMSTATE_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMSTATE_H

#include "test/conformance/programs/RandomExpressions.h"

namespace conformance {

/// Writes the fields of one reduction, and then its combiner. The compiler has
/// cheaper forms for counts, indices and ranked pairs, which random ops would
/// never spell. So some fields are those, or differ from them in one choice.
class RandomState {
public:
  explicit RandomState(RandomExpressions &scalar)
      : scalar(scalar), random(scalar.random), writer(scalar.writer) {}

  /// In the body of a map: gives the fields of an element's state.
  Values writeFields(Values scope);
  /// In place of that, for a state that is made of these rows.
  void takeFields(const Values &rows);

  Values writeCombiner(const Values &lower, const Values &upper);

  /// After that: whether every field was joined by one exact op.
  bool isExact() const;

private:
  enum class Join : uint8_t {
    Exact,  ///< By `head` alone.
    Picked, ///< By the side that wins a comparison of the key.
    Free,
  };
  struct Field {
    Value value;
    Join join;
    const char *head = nullptr;
  };

  void addField(const Value &value);
  void addCount(const Value &value);
  void addNumbers(const Value &value);
  void addRankedPair(const Value &value);

  Value takesUpper(const Values &lower, const Values &upper);
  Value joinFreely(const Value &lower, const Value &upper, Values &scope);

  RandomExpressions &scalar;
  Random &random;
  KernelWriter &writer;
  std::vector<Field> fields;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_RANDOMSTATE_H
