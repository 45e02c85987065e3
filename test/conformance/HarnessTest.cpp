// The harness notices the faults that the other tests rely on it to notice.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

#include <gtest/gtest-spi.h>

using namespace conformance;
using namespace tally;

DEVICE_TEST(Harness, SeesAWritePastTheEnd) {
  Subject subject("combine_sum", DType::I32);
  Operands operands(stream, subject.signature(), {Array(10), Array(10)});
  for (auto *list : {&operands.call.arguments, &operands.call.results})
    for (Operand &operand : *list)
      std::get<View>(operand).shape = {11};
  subject.kernel().launch(stream, operands.call);
  EXPECT_NONFATAL_FAILURE(operands.collect(),
                          "byte 40 from the start of 'result'");
}

DEVICE_TEST(Harness, SeesAChangedArgument) {
  Subject subject("combine_sum", DType::I32);
  Operands operands(stream, subject.signature(), {Array(10, 1), Array(10, 2)});
  operands.call.results[0] = operands.call.arguments[1];
  subject.kernel().launch(stream, operands.call);
  EXPECT_NONFATAL_FAILURE(operands.collect(), "byte 0 from the start of 'b'");
}

TEST(Harness, OnlyTheCanonicalNaNMatchesOtherBits) {
  Subject subject(corpusText("Rule5_OneSide"));
  auto compare = [&](uint64_t actual, uint64_t expected) {
    subject.expectResults({{{0}}, {{expected}, {0}}}, {{actual}, {0}});
  };
  compare(0xFE05, 0x7E00);
  EXPECT_NONFATAL_FAILURE(compare(0x7E00, 0xFE05), "first[0]");
  EXPECT_NONFATAL_FAILURE(compare(0x7C00, 0x7E00), "first[0]");
  EXPECT_NONFATAL_FAILURE(compare(0x8000, 0), "first[0]");
}
