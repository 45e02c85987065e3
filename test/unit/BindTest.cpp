#include "runtime/Call.h"
#include "test/unit/Support.h"

namespace tally {
namespace {

using enum DType;
using Words = std::vector<uint64_t>;

Parameter tensor(const char *name, DType dtype) {
  return {name, dtype, true, {}, {}};
}
Parameter scalar(const char *name, DType dtype,
                 std::optional<uint64_t> defaultBits = {}) {
  return {name, dtype, false, defaultBits, {}};
}

/// Binding reads no memory, so these tests make up their addresses.
class Bind : public testing::Test {
protected:
  View at(uint64_t address, DType dtype, Words shape = {}) const {
    return {device.get(), reinterpret_cast<void *>(address), dtype,
            std::move(shape)};
  }

  BoundCall bound() const { return tally::bind(signature, call, *device); }

  void makeYInPlace() {
    signature.results[0] = {"y", F32, true, {}, 0};
    call.results[0] = Omitted{};
  }

  std::shared_ptr<Device> device = openCpu(1);
  Signature signature = {"k",
                         {tensor("a", F32), tensor("b", F16),
                          scalar("scale", F32), scalar("carry", Bool, 1)},
                         {tensor("y", I32), scalar("found", Bool)}};
  Call call = {{at(1000, F32, {2, 3}), at(2000, F16, {2, 3}), Scalar{F32, 7}},
               {at(3000, I32, {2, 3}), at(4000, Bool)}};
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
  call.arguments[2] = Scalar{F64, 0};
  EXPECT_ERROR(bound(), "argument 'scale' must have type f32, not f64");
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
  EXPECT_ERROR(bound(), "argument 'b' names no device");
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

TEST(DType, ParsesEveryNameAndListsThemOtherwise) {
  for (const DTypeInfo &info : dtypes)
    EXPECT_EQ(parseDType(info.name), info.dtype);
  EXPECT_ERROR(parseDType("half"), "type 'half'; the types are bool, i8, u8");
}

} // namespace
} // namespace tally
