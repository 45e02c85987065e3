// The library's kernels against the interpreter, and their signatures.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

#include <map>

using namespace conformance;
using namespace tally;

static void testShortRows(Stream &stream, const LibraryEntry &entry) {
  Subject subject(entry.build());
  Variation plain = plainVariation(subject, stream);
  Random random(entry.name());
  auto test = [&](size_t size, Flavour flavour) {
    Sample sample = subject.sample(random, size, flavour);
    Start start = random.pick({Start::OneElementIn, Start::OneByteIn});
    for (Start each : {Start::Aligned, start})
      subject.expectConforms(*plain.stream, sample,
                             Placement::choose(random, each));
  };
  for (size_t size :
       {0, 1, 2, 15, 16, 17, 31, 32, 33, 129, 1023, 1024, 1025, 2048})
    test(size, random.pick(flavours));
  // Each flavour fills at least one of the largest steps.
  constexpr std::array<size_t, flavours.size()> sizes = {5157, 4097, 4096,
                                                         4099, 4223, 4096};
  for (size_t i = 0; i < flavours.size(); ++i)
    test(sizes[i], flavours[i]);
}

static void testLongRows(Stream &stream, const LibraryEntry &entry) {
  Subject subject(entry.build());
  Random random(entry.name());
  for (size_t boundary : {4096, 8192, 16384, 32768, 65536})
    for (size_t size : {boundary - 1, boundary, boundary + 1}) {
      Sample sample = subject.sample(
          random, size, random.pick({Flavour::Wide, Flavour::Needle}));
      for (Start start : {Start::Aligned, Start::OneElementIn})
        subject.expectConforms(stream, sample,
                               Placement::choose(random, start));
    }
}

static const TestFamily family([] {
  for (const LibraryEntry &entry : libraryEntries())
    addDeviceTest("Library", "Rule7_" + entry.name(),
                  [entry](Stream &stream) { testShortRows(stream, entry); });

  for (const LibraryEntry &entry :
       std::vector<LibraryEntry>{{"sum", DType::F32, {}},
                                 {"sum", DType::F16, {}},
                                 {"sum", DType::F64, {}},
                                 {"sum", DType::I8, {}},
                                 {"max", DType::BF16, {}},
                                 {"argmax", DType::F32, {}},
                                 {"scale_check", DType::F16, {}},
                                 {"combine_sum", DType::I32, {}}})
    addDeviceTest("Library", "Rule7_LongRows_" + entry.name(),
                  [entry](Stream &stream) { testLongRows(stream, entry); });
});

/// As in the specification's table: "x: f16[], init: f32 = 0".
static std::string show(const std::vector<Parameter> &parameters) {
  std::ostringstream text;
  for (const Parameter &parameter : parameters) {
    text << (&parameter == &parameters.front() ? "" : ", ") << parameter.name
         << ": " << nameOf(parameter.dtype) << (parameter.isTensor ? "[]" : "")
         << (parameter.inPlaceOf ? " in place" : "");
    if (parameter.defaultBits)
      text << " = " << *parameter.defaultBits;
  }
  return text.str();
}

static std::map<std::string, std::string> specifiedSignatures(DType dtype) {
  DType accumulator =
      isFloat(dtype) && dtype != DType::F64 ? DType::F32 : DType::F64;
  DType wide = kindOf(dtype) == DTypeKind::Unsigned ? DType::U64 : DType::I64;
  uint64_t top = dtype == DType::Bool ? 1 : maskOf(dtype), bottom = 0;
  if (isFloat(dtype)) {
    wide = accumulator;
    top = greatest(dtype);
    bottom = top | signBitOf(dtype);
  } else if (kindOf(dtype) == DTypeKind::Signed) {
    bottom = signBitOf(dtype);
    top = bottom - 1;
  }

  std::string t(nameOf(dtype)), a(nameOf(accumulator)), x = "x: " + t + "[]";
  auto withInit = [&](DType type, uint64_t bits) {
    std::string name(nameOf(type));
    return x + ", init: " + name + " = " + std::to_string(bits) +
           " -> result: " + name;
  };
  std::string combine = "a: " + t + "[], b: " + t + "[] -> result: " + t + "[]";
  std::map<std::string, std::string> signatures = {
      {"sum", withInit(wide, 0)},
      {"prod", withInit(wide, encode(wide, 1))},
      {"min", withInit(dtype, top)},
      {"max", withInit(dtype, bottom)},
      {"any", withInit(DType::Bool, 0)},
      {"all", withInit(DType::Bool, 1)},
      {"argmin", x + " -> result: i64"},
      {"argmax", x + " -> result: i64"},
      {"mean", x + " -> result: " + a},
      {"norm", x + " -> result: " + a},
      {"var", x + ", ddof: i64 = 0 -> result: " + a},
      {"combine_sum", combine},
      {"combine_prod", combine},
      {"combine_min", combine},
      {"combine_max", combine},
      {"health",
       x + " -> nan: i64, inf: i64, zeros: i64, first_bad: i64, min: " + a +
           ", max: " + a + ", mean: " + a + ", norm: " + a}};
  if (isFloat(dtype)) {
    signatures["has_nan"] = signatures["has_nan_or_inf"] =
        withInit(DType::Bool, 0);
    signatures["scale_check"] = x + ", scale: " + a +
                                ", found: bool = 0, overflowed: bool = 0 -> " +
                                x + " in place, found: bool, overflowed: bool";
    signatures["unscale_clip"] = x + ", inv_scale: " + a + ", max_norm: " + a +
                                 " -> " + x +
                                 " in place, found: bool, norm: " + a +
                                 ", bad_tensor: i64, bad_index: i64";
  }
  return signatures;
}

TEST(Library, Rule1_SignaturesAtEveryType) {
  for (const DTypeInfo &type : dtypes) {
    std::map<std::string, std::string> signatures;
    for (const std::string &name : Kernel::libraryNames())
      if (Kernel::libraryHas(name, type.dtype)) {
        Signature signature = Kernel::fromLibrary(name, type.dtype).signature();
        signatures[name] =
            show(signature.arguments) + " -> " + show(signature.results);
      }
    EXPECT_EQ(signatures, specifiedSignatures(type.dtype));
  }
}

TEST(Library, Rule11_WiderAccumulatorIsTheResultType) {
  for (const LibraryEntry &entry : libraryEntries())
    if (entry.accumulator)
      EXPECT_EQ(entry.build().signature().results.back().dtype,
                *entry.accumulator)
          << entry.name();
}

TEST(Library, Rule11_NarrowFloatsUseNoF64) {
  for (const LibraryEntry &entry : libraryEntries())
    if (isFloat(entry.dtype) && entry.dtype != DType::F64 && !entry.accumulator)
      EXPECT_EQ(entry.build().source().find("f64"), std::string::npos)
          << entry.name();
}
