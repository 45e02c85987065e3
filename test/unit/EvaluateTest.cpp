#include "runtime/Evaluate.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace tally {
namespace {

using enum Term::Kind;
constexpr uint64_t topBit = uint64_t{1} << 63;

void evaluate(std::span<const Term> terms, const BoundCall &call,
              const PlanFacts &facts, std::vector<uint64_t> &values,
              const Workspace &workspace = {}) {
  Evaluator evaluator(terms);
  std::span words = evaluator.start(call, facts);
  evaluator.finish(workspace, words);
  values.assign(words.begin(), words.end());
}

uint64_t compute(Term::Kind kind, uint64_t a, uint64_t b = 0) {
  std::vector<Term> terms = {{Constant, a}, {Constant, b}, {kind, 0, 1}};
  std::vector<uint64_t> values;
  evaluate(terms, {}, {}, values);
  return values.back();
}

TEST(Evaluate, ReadsTheFactsOfACall) {
  std::vector<Term> terms = {{Count},           {ArgumentAddress, 1},
                             {ArgumentBits, 0}, {ResultAddress, 1},
                             {First},           {Length},
                             {Scratch},         {StatesIn},
                             {StateCount},      {StateOut}};
  std::vector<uint64_t> values;
  evaluate(terms,
           {.count = 1,
            .argumentAddresses = {0, 2},
            .argumentBits = {3, 0},
            .resultAddresses = {0, 4}},
           {5, 6, 8, 9, 10}, values, {.scratch = 7});
  EXPECT_EQ(values, (std::vector<uint64_t>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

TEST(Evaluate, ReadsTheFactsOfRows) {
  std::vector<Term> terms = {
      {Term::Kind::Rows}, {Extent, 1}, {Stride, 2}, {Offsets}, {Table},
      {Status},           {Relay}};
  BoundCall call{};
  call.extents = {0, 2};
  call.strides = {0, 0, 3};
  call.offsets = 4;
  std::vector<uint64_t> values;
  evaluate(terms, call, {}, values, {.table = 5, .status = 6, .relay = 7});
  EXPECT_EQ(values, (std::vector<uint64_t>{1, 2, 3, 4, 5, 6, 7}));
}

TEST(Evaluate, OnlyWhatUsesTheWorkspaceWaitsForIt) {
  std::vector<Term> terms = {{Scratch},   {Term::Kind::Rows},
                             {Add, 1, 1}, {CeilPowerOfTwo, 2},
                             {Add, 3, 0}, {Mul, 4, 2}};
  Evaluator evaluator(terms);
  std::span values = evaluator.start({}, {});
  EXPECT_TRUE(std::ranges::equal(values, std::array{0U, 1U, 2U, 2U, 0U, 0U}));
  evaluator.finish({.scratch = 10}, values);
  EXPECT_TRUE(
      std::ranges::equal(values, std::array{10U, 1U, 2U, 2U, 12U, 24U}));
}

TEST(Evaluate, NothingStaleIsKeptFromEarlierCalls) {
  // More than a thread keeps values for.
  std::vector<Evaluator> evaluators;
  evaluators.reserve(40);
  for (uint64_t factor = 0; factor < 40; ++factor)
    evaluators.emplace_back(std::vector<Term>{{Count},
                                              {First},
                                              {Constant, factor},
                                              {Mul, 0, 2},
                                              {Scratch},
                                              {Add, 4, 1},
                                              {Add, 5, 3}});
  for (uint64_t round = 0; round < 8; ++round)
    for (uint64_t factor = 0; factor < evaluators.size(); ++factor) {
      BoundCall call{};
      call.count = round / 2;
      std::span values = evaluators[factor].start(call, {.first = round});
      evaluators[factor].finish({.scratch = 1000 * round}, values);
      EXPECT_EQ(values.back(), 1001 * round + factor * call.count);
    }
}

TEST(Evaluate, WordsAreUnsignedAndWrap) {
  EXPECT_EQ(compute(Add, UINT64_MAX, 3), 2u);
  EXPECT_EQ(compute(Mul, topBit + 3, 2), 6u);
  EXPECT_EQ(compute(Max, 1, topBit), topBit);
  EXPECT_EQ(compute(And, 12, 10), 8u);
  EXPECT_EQ(compute(Or, 12, 10), 14u);
}

TEST(Evaluate, CeilDivNeitherOverflowsNorTraps) {
  EXPECT_EQ(compute(CeilDiv, 0, 4), 0u);
  EXPECT_EQ(compute(CeilDiv, 8, 4), 2u);
  EXPECT_EQ(compute(CeilDiv, 9, 4), 3u);
  EXPECT_EQ(compute(CeilDiv, UINT64_MAX, 2), topBit);
  EXPECT_EQ(compute(CeilDiv, 9, 0), 0u);
}

TEST(Evaluate, CeilPowerOfTwo) {
  EXPECT_EQ(compute(CeilPowerOfTwo, 0), 1u);
  EXPECT_EQ(compute(CeilPowerOfTwo, 4), 4u);
  EXPECT_EQ(compute(CeilPowerOfTwo, 5), 8u);
  EXPECT_EQ(compute(CeilPowerOfTwo, topBit), topBit);
  EXPECT_EQ(compute(CeilPowerOfTwo, topBit + 1), 0u);
}

} // namespace
} // namespace tally
