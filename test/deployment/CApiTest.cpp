#include "tally/tally_c.h"
#include "test/deployment/Golden.h"

#include <gtest/gtest.h>

#include <thread>

namespace {

testing::AssertionResult failsWith(tally_status status, const char *expected) {
  if (status == TALLY_ERROR &&
      std::string(tally_error_message()).find(expected) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status << ": " << tally_error_message();
}

tally_operand operand(int32_t kind, void *data, tally_dtype dtype,
                      const uint64_t *length = nullptr) {
  return {kind, {data, dtype, length ? 1u : 0u, length, nullptr}, nullptr, 0};
}

class CApi : public testing::Test {
protected:
  void SetUp() override { ASSERT_EQ(tally_cpu_stream(&stream), TALLY_OK); }
  void TearDown() override { tally_kernel_free(kernel); }

  void useLibrary(const char *name) {
    ASSERT_EQ(tally_kernel_from_library(name, TALLY_F32, &kernel), TALLY_OK);
  }

  tally_status launch(std::vector<tally_operand> arguments,
                      std::vector<tally_operand> results) {
    call.arguments = arguments.data();
    call.argument_count = arguments.size();
    call.results = results.data();
    call.result_count = results.size();
    return tally_launch(kernel, stream, &call);
  }

  tally_stream *stream = nullptr;
  tally_kernel *kernel = nullptr;
  tally_call call = {};
  float values[4] = {1, 2, 3, 4};
  uint64_t lengths[2] = {4, 2};
  tally_operand x = operand(TALLY_ARRAY, values, TALLY_F32, &lengths[0]);
};

TEST_F(CApi, PassesAndReturnsValues) {
  useLibrary("scale_check");
  float scale = 1e38f;
  uint8_t overflowed[2] = {7, 7};
  ASSERT_EQ(launch({x, operand(TALLY_VALUE, &scale, TALLY_F32)},
                   {{}, {}, operand(TALLY_VALUE, overflowed, TALLY_BOOL)}),
            TALLY_OK)
      << tally_error_message();
  EXPECT_EQ(values[0], 1e38f);
  EXPECT_EQ(overflowed[0], 1);
  EXPECT_EQ(overflowed[1], 7);
}

TEST_F(CApi, FindsRowsOfEveryKind) {
  useLibrary("sum");
  std::vector<float> sums(2);
  auto expectSums = [&](tally_operand argument,
                        const std::vector<float> &expected) {
    tally_operand out = operand(TALLY_ARRAY, &sums[0], TALLY_F32, &lengths[1]);
    EXPECT_EQ(launch({argument}, {out}), TALLY_OK) << tally_error_message();
    EXPECT_EQ(tally_synchronize(stream), TALLY_OK);
    EXPECT_EQ(sums, expected);
  };

  uint64_t shape[] = {2, 2};
  int64_t strides[] = {4, 8}, axis = -1;
  call.rows = TALLY_AXES;
  call.axes = &axis;
  call.axis_count = 1;
  expectSums({TALLY_ARRAY, {values, TALLY_F32, 2, shape, strides}, nullptr, 0},
             {4, 6});

  int32_t offsets[] = {0, 1, 4};
  uint64_t offsetCount = 3;
  call.rows = TALLY_SEGMENTS;
  call.offsets = {offsets, TALLY_I32, 1, &offsetCount, nullptr};
  expectSums(x, {1, 9});

  tally_array members[] = {x.array, {values, TALLY_F32, 1, shape, nullptr}};
  call.rows = TALLY_EACH;
  expectSums({TALLY_LIST, {}, members, 2}, {10, 3});
}

TEST_F(CApi, TakesAKernelFromText) {
  std::string text =
      tally::KernelFile::fromBytes(tally::getGoldenBytes()).kernel().source();
  EXPECT_TRUE(failsWith(tally_kernel_from_source(text.c_str(), "no", &kernel),
                        "has no kernel 'no'"));
  ASSERT_EQ(tally_kernel_from_source(text.c_str(), nullptr, &kernel), TALLY_OK);
  tally_operand sample = operand(TALLY_ARRAY, nullptr, TALLY_I32, lengths);
  call.arguments = &sample;
  call.argument_count = 1;
  EXPECT_EQ(tally_preload(kernel, stream, &call), TALLY_OK)
      << tally_error_message();
}

TEST_F(CApi, NamesTheCauseOfABadCall) {
  useLibrary("sum");
  double wide = 0;
  tally_operand out = operand(TALLY_VALUE, &wide, TALLY_F64);
  EXPECT_TRUE(failsWith(launch({x}, {out}), "it is f32, not f64"));
  out.array.dtype = TALLY_F32;
  EXPECT_TRUE(failsWith(launch({x}, {out, out}), "result"));
  EXPECT_TRUE(failsWith(launch({operand(9, values, TALLY_F32)}, {out}),
                        "sum: argument 'x': 9 is no kind of operand"));
  EXPECT_TRUE(failsWith(launch({operand(TALLY_ARRAY, values, 99)}, {out}),
                        "99 is no element type"));
  EXPECT_TRUE(failsWith(launch({x}, {operand(TALLY_VALUE, nullptr, TALLY_F32)}),
                        "its data is a null pointer"));
  x.array.shape = nullptr;
  EXPECT_TRUE(failsWith(launch({x}, {out}), "its shape is a null pointer"));
  call.rows = -1;
  EXPECT_TRUE(failsWith(launch({}, {}), "-1 is no kind of rows"));
  EXPECT_EQ(wide, 0);

  EXPECT_TRUE(failsWith(tally_launch(nullptr, stream, &call), "kernel is"));
  EXPECT_TRUE(failsWith(tally_launch(kernel, nullptr, &call), "stream is"));
  EXPECT_TRUE(failsWith(tally_launch(kernel, stream, nullptr), "call is"));
  EXPECT_TRUE(failsWith(tally_cpu_stream(nullptr), "is a null pointer"));
}

TEST_F(CApi, AFailureClearsTheResultAndStaysOnItsThread) {
  kernel = reinterpret_cast<tally_kernel *>(values);
  EXPECT_TRUE(failsWith(tally_kernel_from_library("summ", TALLY_F32, &kernel),
                        "the library has no kernel 'summ'"));
  EXPECT_EQ(kernel, nullptr);
  std::jthread([] { EXPECT_STREQ(tally_error_message(), ""); }).join();
}

} // namespace
