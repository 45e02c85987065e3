#include "test/unit/BindSupport.h"

#include <bit>
#include <cmath>
#include <random>

namespace tally {
namespace {

class Bind : public BindFixture {
protected:
  Bind() {
    signature = {"k",
                 {tensor("a", F32), tensor("b", F16), scalar("scale", F32),
                  scalar("carry", Bool, 1)},
                 {tensor("y", I32), scalar("found", Bool)}};
    call = {{at(1000, F32, {2, 3}), at(2000, F16, {2, 3}), Scalar{F32, 7}},
            {at(3000, I32, {2, 3}), at(4000, Bool)}};
  }

  void makeYInPlace() {
    signature.results[0] = {"y", F32, true, {}, 0};
    call.results[0] = Omitted{};
  }
};

TEST_F(Bind, GivesAddressesValuesAndDefaults) {
  BoundCall result = bound();
  EXPECT_EQ(result.count, 6u);
  EXPECT_EQ(result.argumentAddresses, (Words{1000, 2000, 0, 0}));
  EXPECT_EQ(result.argumentBits, (Words{0, 0, 7, 1}));
  EXPECT_EQ(result.resultAddresses, (Words{3000, 4000}));
}

TEST_F(Bind, KeepsOnlyTheBitsOfAScalarsType) {
  call.arguments[2] = Scalar{F32, UINT64_MAX};
  call.arguments.emplace_back(Scalar{Bool, 2});
  EXPECT_EQ(bound().argumentBits, (Words{0, 0, UINT32_MAX, 1}));
}

TEST_F(Bind, TakesAScalarFromAViewOfOneElement) {
  call.arguments[2] = at(5001, F32, {1, 1});
  EXPECT_EQ(bound().argumentAddresses[2], 5001u);
  call.arguments[2] = at(5001, F32, {2});
  EXPECT_ERROR(bound(), "'scale' must be a scalar, not a tensor of shape [2]");
  call.arguments[2] = at(5001, F32, {0});
  EXPECT_ERROR(bound(), "'scale' must be a scalar, not a tensor of shape [0]");
}

TEST_F(Bind, RefusesTooManyOperands) {
  call.results.resize(3);
  EXPECT_ERROR(bound(), "k: has 2 results, but the call has 3");
  call.arguments.resize(5);
  EXPECT_ERROR(bound(), "k: has 4 arguments, but the call has 5");
}

TEST_F(Bind, RefusesMissingOperands) {
  call.results.pop_back();
  EXPECT_ERROR(bound(), "result 'found' is missing");
  call.arguments[2] = Omitted{};
  EXPECT_ERROR(bound(), "argument 'scale' is missing, and has no default");
}

TEST_F(Bind, RefusesWrongTypes) {
  call.arguments[2] = Scalar{F64, std::bit_cast<uint64_t>(1e60)};
  EXPECT_ERROR(bound(), "does not fit in f32, the type of argument 'scale'");
  call.arguments[2] = Scalar{I64, 1};
  EXPECT_EQ(bound().argumentBits[2], std::bit_cast<uint32_t>(1.0F));
  call.arguments[1] = at(2000, BF16, {2, 3});
  EXPECT_ERROR(bound(), "argument 'b' must have type f16, not bf16");
}

TEST_F(Bind, RefusesValuesInPlaceOfMemory) {
  call.results[1] = Scalar{Bool, 0};
  EXPECT_ERROR(bound(), "result 'found' must be a view of memory");
  call.arguments[0] = Scalar{F32, 0};
  EXPECT_ERROR(bound(), "argument 'a' must be a tensor, not a scalar");
}

TEST_F(Bind, RefusesAnotherShapeOfTheSameSize) {
  call.results[0] = at(3000, I32, {3, 2});
  EXPECT_ERROR(bound(), "result 'y' has shape [3, 2], but argument 'a' has "
                        "shape [2, 3]");
}

TEST_F(Bind, RefusesSizesThatOverflow) {
  constexpr uint64_t one = 1;
  for (const View &view :
       {at(1000, F32, {one << 32, one << 32}), at(1000, F32, {one << 62}),
        at(UINT64_MAX - 8, F32, {2, 3})}) {
    call.arguments[0] = view;
    EXPECT_ERROR(bound(), "too large for a 64-bit address space");
  }
}

TEST_F(Bind, RefusesAnotherDevice) {
  std::shared_ptr<Device> other = openCpu(2);
  std::get<View>(call.arguments[1]).device = other.get();
  EXPECT_ERROR(bound(), "argument 'b' is on another device (CPU, 2 threads)");
  std::get<View>(call.arguments[1]).device = nullptr;
  EXPECT_NO_THROW(bound());
}

TEST_F(Bind, RefusesNullData) {
  call.results[1] = at(0, Bool);
  EXPECT_ERROR(bound(), "result 'found' has elements, but a null address");
}

TEST_F(Bind, EmptyTensorsMayBeNullAndOverlapNothing) {
  Words shape = {UINT64_MAX, UINT64_MAX, 0};
  call.arguments = {at(0, F32, shape), at(4000, F16, shape), at(5000, F32)};
  call.results[0] = at(5001, I32, shape);
  EXPECT_EQ(bound().count, 0u);
}

TEST_F(Bind, InputsMayOverlap) {
  call.arguments[1] = at(1001, F16, {2, 3});
  EXPECT_NO_THROW(bound());
}

TEST_F(Bind, AResultIsExactlyAnInputOrApartFromIt) {
  for (uint64_t address = 970; address < 1030; ++address) {
    SCOPED_TRACE(address);
    call.results[0] = at(address, I32, {2, 3});
    if (address <= 976 || address == 1000 || address >= 1024)
      EXPECT_NO_THROW(bound());
    else
      EXPECT_ERROR(bound(), "result 'y' overlaps argument 'a'");
  }
}

TEST_F(Bind, RefusesAnInputWithAnotherElementSize) {
  call.results[0] = at(2000, I32, {2, 3});
  EXPECT_ERROR(bound(), "result 'y' overlaps argument 'b'");
}

TEST_F(Bind, AFlagMayBeCarriedInItsResult) {
  call.arguments.emplace_back(at(4000, Bool));
  EXPECT_NO_THROW(bound());
}

TEST_F(Bind, RefusesAScalarAndATensorInOnePlace) {
  call.arguments = {at(1000, F32, {1}), at(2000, F16, {1}), at(3000, F32)};
  call.results[0] = at(3000, I32, {1});
  EXPECT_ERROR(bound(), "result 'y' overlaps argument 'scale'");
}

TEST_F(Bind, RefusesTwoResultsInOnePlace) {
  signature.results.push_back(scalar("again", Bool));
  call.results.emplace_back(at(4000, Bool));
  EXPECT_ERROR(bound(), "result 'again' overlaps result 'found'");
}

TEST_F(Bind, AnInPlaceResultTakesItsArgumentsAddress) {
  makeYInPlace();
  EXPECT_EQ(bound().resultAddresses[0], 1000u);
  call.results[0] = call.arguments[0];
  EXPECT_ERROR(bound(), "result 'y' must be omitted: it is written in place "
                        "over argument 'a'");
}

TEST_F(Bind, AnInPlaceArgumentCountsAsWritten) {
  makeYInPlace();
  call.arguments[2] = at(1020, F32);
  EXPECT_ERROR(bound(), "result 'y' overlaps argument 'scale'");
}

TEST_F(Bind, AFlagMayBeStoredAsAByteOrAFloat) {
  call.arguments.emplace_back(at(4000, U8));
  call.results[1] = at(4000, U8);
  EXPECT_TRUE(bound().form.floatFlags.empty());
  call.arguments[3] = call.results[1] = at(4000, F32);
  EXPECT_EQ(bound().form.floatFlags, (std::vector<unsigned>{3, 5}));
  EXPECT_TRUE(bound().form.isFlat());
  call.results[1] = at(4000, I32);
  EXPECT_ERROR(bound(), "result 'found' must have type bool, not i32");
}

TEST_F(Bind, RefusesANegativeValueWhereTheSignatureSays) {
  signature.arguments[2].isNonNegative = true;
  auto pass = [&](float value) {
    call.arguments[2] = Scalar{F32, std::bit_cast<uint32_t>(value)};
  };
  for (float value : {0.0F, -0.0F, 1e-45F, INFINITY}) {
    pass(value);
    EXPECT_NO_THROW(bound()) << value;
  }
  for (float value : {-1e-45F, -INFINITY, NAN}) {
    pass(value);
    EXPECT_ERROR(bound(), "argument 'scale' must not be negative or NaN");
  }
}

TEST_F(Bind, RefusesToWriteWhatIsReadOnly) {
  std::get<View>(call.arguments[0]).isReadOnly = true;
  EXPECT_NO_THROW(bound());
  makeYInPlace();
  EXPECT_ERROR(bound(), "argument 'a' is read-only");
}

TEST_F(Bind, AnUnreadTensorNeedsNoMemoryAndLeavesTheCallFlat) {
  call.arguments[0] = at(0, F32, {2, 3}, {0, 0});
  EXPECT_ERROR(bound(), "argument 'a' has elements, but a null address");
  signature.arguments[0].isUnread = true;
  EXPECT_TRUE(bound().form.isFlat());
  EXPECT_EQ(bound().count, 6u);
}

TEST_F(Bind, RefusesStridesThatDoNotFit) {
  call.arguments[0] = at(1000, F32, {2, 3}, {4});
  EXPECT_ERROR(bound(), "argument 'a' has shape [2, 3], but 1 strides");
  for (int64_t stride : {int64_t{-1001}, INT64_MAX, INT64_MIN}) {
    call.arguments[0] = at(1000, F32, {2, 3}, {stride, 4});
    EXPECT_ERROR(bound(), "with its strides is too large");
  }
}

/// A call over all its axes is the same call, but takes no short cut.
TEST_F(Bind, TheShortCutForFlatCallsChangesNothing) {
  std::mt19937 random(3); // NOLINT(bugprone-random-generator-seed)
  auto outcome = [&](const Rows &rows) {
    call.rows = rows;
    try {
      BoundCall words = bound();
      return testing::PrintToString(std::tuple(
          words.form.alignment, words.form.isFlat(), words.rows, words.count,
          words.argumentAddresses, words.argumentBits, words.resultAddresses));
    } catch (const Error &error) {
      return std::string(error.what());
    }
  };
  auto place = [&](DType dtype, Words shape = {}) {
    uint64_t address = 16 * (random() % 16);
    View view = at(address + (random() % 4 == 0 ? random() % 16 : 0),
                   random() % 40 == 0 ? F32 : dtype, std::move(shape));
    view.isReadOnly = random() % 20 == 0;
    return view;
  };

  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    call = {{place(F32, {2, 2}), place(F16, {2, 2}),
             random() % 2 ? Operand(place(F32))
                          : Scalar{random() % 2 ? F32 : I16, random()},
             random() % 2 ? Operand(place(Bool)) : Omitted{}},
            {place(I32, {2, 2}), place(Bool)}};
    signature.results[0] = tensor("y", I32);
    if (random() % 2)
      makeYInPlace();
    std::string whole = outcome(Whole{});
    ASSERT_EQ(whole, outcome(Axes{{0, 1}})) << "trial " << trial;
    accepted += !whole.starts_with("k: ");
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 2500);
}

TEST_F(Bind, LeavesNothingOfAnEarlierCall) {
  Call other = {{List{at(1001, F16, {2, 2}, {2, 8})}, List{at(2000, F16)},
                 at(5000, F32), at(4000, F32)},
                {List{at(3000, I32, {2, 2})}, at(4000, F32, {1})},
                Each{}};
  BoundCall reused = tally::bind(signature, other, *device);
  bindInto(reused, signature, call, *device);
  EXPECT_EQ(reused.form, bound().form);
  EXPECT_EQ(reused.argumentAddresses, (Words{1000, 2000, 0, 0}));
  EXPECT_EQ(reused.count, 6u);
  EXPECT_TRUE(reused.table.empty() && reused.extents.empty() &&
              reused.strides.empty());
}

TEST(DType, ParsesEveryNameAndListsThemOtherwise) {
  for (const DTypeInfo &info : dtypes)
    EXPECT_EQ(parseDType(info.name), info.dtype);
  EXPECT_ERROR(parseDType("half"), "type 'half'; the types are bool, i8, u8");
}

} // namespace
} // namespace tally
