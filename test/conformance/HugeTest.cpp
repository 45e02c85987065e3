// Rows too long for a 32-bit count, against answers known in advance.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/LongRow.h"

using namespace conformance;
using namespace tally;

static constexpr uint64_t twoTo31 = uint64_t(1) << 31;
static constexpr uint64_t length = twoTo31 + 70001;

DEVICE_TEST(Huge, Rule1_IndicesHave64Bits) {
  Subject subject(R"(
    tally.kernel @indices(%x: tensor<?xi8>)
        -> (x: tensor<?xi8> in_place, max: i32, sum: i64) {
      %shift = arith.constant 25 : i64
      %tops, %narrow, %wide = tally.map (%v = %x : tensor<?xi8>)
          -> (tensor<?xi8>, tensor<?xi32>, tensor<?xi64>) {
        %i = tally.index
        %high = tally.shr %i, %shift : i64
        %top = tally.cast %high : i64 to i8
        %word = tally.cast %i : i64 to i32
        tally.yield %top, %word, %i : i8, i32, i64
      }
      %max, %sum = tally.reduce %narrow, %wide : tensor<?xi32>, tensor<?xi64> {
      ^bb0(%a0: i32, %a1: i64, %b0: i32, %b1: i64):
        %c0 = arith.maxsi %a0, %b0 : i32
        %c1 = arith.addi %a1, %b1 : i64
        tally.yield %c0, %c1 : i32, i64
      }
      tally.return %tops, %max, %sum : tensor<?xi8>, i32, i64
    })");
  LongRow row(stream, length + 1, -1);
  EXPECT_EQ(row.run(subject, twoTo31 - 1)[1], Array{2147483646});
  EXPECT_EQ(row.get(twoTo31 - 1), -1);

  EXPECT_EQ(row.run(subject, length)[2], Array{length * (length - 1) / 2});
  EXPECT_EQ(row.get(0), 0);
  EXPECT_EQ(row.get(twoTo31 - 1), 63);
  EXPECT_EQ(row.get(twoTo31), 64);
  EXPECT_EQ(row.get(length - 1), 64);
  EXPECT_EQ(row.get(length), -1);
}

DEVICE_TEST(Huge, Rule1_LibraryCountsPast32Bits) {
  LongRow row(stream, length, -128);
  EXPECT_EQ(row.run({"sum", DType::I8}, length), Arrays{{-128 * length}});
  EXPECT_EQ(row.run({"sum", DType::Bool}, length), Arrays{{length}});

  row.set(twoTo31 + 12345, 5);
  row.set(length - 1, 5);
  EXPECT_EQ(row.run({"argmax", DType::I8}, length), Arrays{{twoTo31 + 12345}});
}

// The other tests of huge lists leave out tiles.
DEVICE_TEST(Huge, Rule1_AMemberHasMoreThan31BitsOfElements) {
  LongRow row(stream, length, 0);
  row.set(twoTo31 + 12345, 5);
  List list = {row.view(DType::I8, {16}),
               row.view(DType::I8, {length - 16}, 16)};
  Kernel argmax = Kernel::fromLibrary("argmax", DType::I8);
  EXPECT_EQ(argmax.fetch(stream, {{list}, {}}).at(0).bits, twoTo31 + 12345);
}
