// The tree, held to a second statement of it that shares nothing with the
// interpreter's, and that is quick enough for very long rows.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/LongRow.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

#include <bit>

using namespace conformance;
using namespace tally;

/// The state of the `joins` lowest levels of the tree from element `first` on,
/// for Rule5_OperandOrder over zeros. The levels join bits 5 to 9 of an
/// element's number, then 4 down to 0, then 10 and up.
static uint32_t hashOfSubtree(uint64_t first, unsigned joins, uint64_t length) {
  if (joins == 0)
    return first;
  unsigned level = joins - 1;
  unsigned bit = level < 5 ? level + 5 : level < 10 ? 9 - level : level;
  uint64_t upperFirst = first + (uint64_t(1) << bit);
  uint32_t lower = hashOfSubtree(first, level, length);
  if (upperFirst >= length)
    return lower;
  uint32_t sum = lower * 0x9E3779B1 + hashOfSubtree(upperFirst, level, length);
  return sum ^ sum >> 15;
}

static Arrays hashOfRow(uint64_t length) {
  return {{hashOfSubtree(0, 10 + std::bit_width(length / leafSize), length)}};
}

static Subject hashKernel() {
  return Subject(corpusText("Rule5_OperandOrder_i8"));
}

static void expectHash(const Variation &variation, size_t size) {
  variation.subject.expectConforms(*variation.stream,
                                   {{Array(size)}, hashOfRow(size)});
}

TEST(Tree, Rule5_InterpreterJoinsIndexBitsInOrder) {
  Subject subject = hashKernel();
  for (size_t size :
       {1, 2, 17, 32, 33, 97, 1000, 1024, 1025, 3072, 7169, 11111})
    EXPECT_EQ(subject.sample({Array(size)}).expected, hashOfRow(size)) << size;
}

DEVICE_TEST(Tree, Rule5_EveryLengthOfTwoLines) {
  Subject subject = hashKernel();
  for (size_t size = 1; size <= 65; ++size)
    ASSERT_EQ(subject.run(stream, {Array(size)}), hashOfRow(size)) << size;
}

DEVICE_TEST(Tree, Rule5_EveryCountOfLeaves) {
  std::vector<Variation> variations = fixedVariations(hashKernel(), stream);
  variations.push_back(plainVariation(hashKernel(), stream));
  Random random(5);
  for (const Variation &variation : variations) {
    for (size_t leaves = 1; leaves <= 70; ++leaves) {
      size_t size = leaves * leafSize -
                    (random.oneIn(2) ? 0 : random.between(1, leafSize - 1));
      expectHash(variation, size);
    }
  }
}

DEVICE_TEST(Tree, Rule5_RandomSchedules) {
  Random random(6);
  for (unsigned round = 0; round < 24; ++round) {
    Variation variation =
        randomVariation(random, hashKernel(), stream, /*mostWorkers=*/32);
    for (size_t size : {random.between(1, 3000), random.between(3000, 40000),
                        random.between(40000, 600000)})
      expectHash(variation, size);
  }
}

DEVICE_TEST(Tree, Rule5_MillionsOfElements) {
  Subject subject = hashKernel();
  for (size_t size : {(1 << 20) + 1, 3'456'789, 1 << 22})
    EXPECT_EQ(subject.run(stream, {Array(size)}), hashOfRow(size)) << size;
}

// Long enough for each worker of the default schedules to take many steps.
DEVICE_TEST(Huge, Rule5_TreeOfALongRow) {
  constexpr uint64_t length = (uint64_t(5) << 26) + 54321;
  Subject subject = hashKernel();
  LongRow row(stream, length, 0);
  EXPECT_EQ(row.run(subject, length), hashOfRow(length));
}
