#include "compiler/jit/AheadOfTime.h"
#include "runtime/file/ExecutableFile.h"
#include "runtime/file/FormText.h"
#include "runtime/file/Validate.h"
#include "test/deployment/Golden.h"
#include "test/unit/Support.h"

#include <algorithm>
#include <cstring>
#include <zlib.h>

namespace tally {
namespace {

/// A small file that uses every kind of record.
ExecutableFile makeFile() {
  using enum Term::Kind;
  Signature signature = {
      "k",
      {{"x", DType::F32, true, {}, {}},
       {"scale", DType::F64, false, ~uint64_t{0}, {}, true}},
      {{"x", DType::F32, true, {}, 0}, {"found", DType::Bool, false, {}, {}}}};
  Plan plan = {.terms = {{Constant, 0}, {Count}, {Stride, 3}, {Add, 1, 2}},
               .launches = {{.groups = 1, .arguments = {2, 3}}}};
  RowForm form = {.kind = RowKind::List,
                  .mixes = {{DType::F16, DType::F16}},
                  .floatFlags = {3}};
  Variant variant = {form, "code", {"f"}, plan, {{4, plan, plan, plan}}, 2};
  return {"test", {{signature, "cpu", {"sse4.2"}, "text", {variant}}}};
}

/// Makes the size and the checksum right again.
std::string reseal(std::string bytes) {
  uint64_t size = bytes.size();
  std::memcpy(&bytes[12], &size, 8);
  uint32_t sum = crc32(0, reinterpret_cast<Bytef *>(bytes.data()), size - 4);
  std::memcpy(&bytes[size - 4], &sum, 4);
  return bytes;
}

ExecutableFile decodeGolden() {
  std::span bytes = getGoldenBytes();
  return decodeExecutableFile(
      {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
}

TEST(File, ReadsWhatItWrote) {
  ExecutableFile file = makeFile();
  file.executables.push_back(file.executables[0]);
  file.executables[1].signature.name = "other";
  std::string bytes = encodeExecutableFile(file);
  ExecutableFile read = decodeExecutableFile(bytes);
  EXPECT_EQ(encodeExecutableFile(read), bytes);
  EXPECT_EQ(read.executables[1].signature, file.executables[1].signature);
  EXPECT_EQ(read.executables[0].variants[0].form,
            file.executables[0].variants[0].form);
  EXPECT_EQ(read.executables[0].variants[0].pieces->finish.terms[2].a, 3u);
}

TEST(File, RefusesEveryCut) {
  std::string bytes = encodeExecutableFile(makeFile());
  EXPECT_ERROR(decodeExecutableFile(""), "is empty");
  for (size_t size = 1; size < bytes.size(); ++size)
    EXPECT_ERROR(decodeExecutableFile(bytes.substr(0, size)), "is cut short");
  EXPECT_ERROR(decodeExecutableFile(bytes + "x"), "is damaged: it has");
}

TEST(File, RefusesEveryFlippedBit) {
  std::string bytes = encodeExecutableFile(makeFile());
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    size_t at = bit / 8;
    std::string flipped = bytes;
    flipped[at] ^= 1 << bit % 8;
    EXPECT_ERROR(decodeExecutableFile(flipped),
                 at < 8                ? "is not a Tally executable"
                 : at >= 12 && at < 20 ? "but its header says"
                                       : "its checksum is wrong");
  }
}

TEST(File, NamesBothVersionsIfItIsTooNew) {
  std::string bytes = encodeExecutableFile(makeFile());
  bytes[8] = 77;
  EXPECT_ERROR(decodeExecutableFile(reseal(bytes)), "has format version 77");
  EXPECT_ERROR(decodeExecutableFile(reseal(bytes)),
               "reads versions 1 to " + std::to_string(executableFileVersion));
}

TEST(File, RefusesABadBodyUnderARightChecksum) {
  std::string bytes = encodeExecutableFile(makeFile());
  auto decodeBody = [&](const std::string &body) {
    decodeExecutableFile(reseal(bytes.substr(0, 20) + body + "sum."));
  };
  std::string body = bytes.substr(20, bytes.size() - 24);
  decodeBody(body);
  for (size_t size = 0; size < body.size(); ++size)
    EXPECT_ERROR(decodeBody(body.substr(0, size)), "runs past the end");
  EXPECT_ERROR(decodeBody(body + "x"), "bytes follow the last kernel");
  EXPECT_ERROR(decodeBody(std::string(9, '\xFF') + "\x02"), "is too large");
  EXPECT_ERROR(decodeBody("\x01t" + std::string(9, '\xFF') + "\x01"),
               "runs past the end");
  EXPECT_ERROR(decodeBody("\x01t\x01\x01k\x01\x01x\x7F"),
               "the tag 127 has no meaning");

  // Whatever is accepted is understood to its last byte.
  for (size_t at = 20; at < bytes.size() - 4; ++at)
    for (char value : {'\x00', '\x01', '\x11', '\x7F', '\xFF'}) {
      std::string changed = bytes;
      changed[at] = value;
      try {
        ExecutableFile file = decodeExecutableFile(reseal(changed));
        EXPECT_EQ(encodeExecutableFile(file), reseal(changed)) << at;
      } catch (const Error &error) {
        EXPECT_TRUE(std::string(error.what()).starts_with("is damaged: "));
      }
    }
}

TEST(File, RefusesWhatTheRuntimeCouldNotFollow) {
  ExecutableFile file = makeFile();
  Executable &executable = file.executables[0];
  Signature &signature = executable.signature;
  Variant &variant = executable.variants[0];
  Launch &launch = variant.whole.launches[0];
  auto refused = [&]<typename T>(T &field, std::type_identity_t<T> value,
                                 const char *message) {
    std::swap(field, value);
    EXPECT_ERROR(decodeExecutableFile(encodeExecutableFile(file)), message);
    std::swap(field, value);
  };

  refused(file.executables, {}, "holds no kernel");
  refused(signature.name, "\x1B[2J", "a kernel has a bad name");
  refused(signature.results[1].name, "../found", "bad or repeated name");
  refused(signature.results[1].name, "x", "bad or repeated name");
  refused(signature.arguments[0].isTensor, false, "no tensor argument");
  refused(signature.arguments[0].defaultBits, 1, "does not suit it");
  refused(signature.results[0].inPlaceOf, 1, "in place of no argument");
  refused(signature.results[0].inPlaceOf, 2, "in place of no argument");
  refused(signature.space, IterationSpace{{1}, 0, {{7}}, {}}, "is damaged: ");
  refused(executable.target, "sm_", "a target is unknown");
  refused(variant.code, "", "has no code");
  refused(variant.form.elementRank, 65, "elementRank must be");
  refused(variant.form.steppings, {Stepping::Dense}, "steppings must have");
  refused(variant.form.mixes[0], {DType::F16},
          "must have a type for each tensor");
  refused(variant.form.floatFlags, {4}, "positions of bool scalars");
  refused(variant.whole.guard, 4, "a plan refers to a term");
  refused(variant.pieces->merge.scratchBytes, 4, "a plan refers to a term");
  refused(variant.pieces->stateBytes, 0, "a state has no size");
  refused(launch.function, 1, "refers to a function");
  refused(launch.groups, 4, "a launch refers to a term");
  refused(launch.arguments, {4}, "a launch refers to a term");
  refused(launch.arguments, std::vector<TermId>(513), "too many arguments");
  refused(launch.threadsPerGroup, 0, "number of threads");
  using enum Term::Kind;
  for (Term term : std::vector<Term>{{ArgumentAddress, 2},
                                     {ArgumentBits, 2},
                                     {ResultAddress, 2},
                                     {Extent, 1},
                                     {Stride, 4},
                                     {Mul, 0, 3},
                                     {CeilPowerOfTwo, 3}})
    refused(variant.whole.terms[3], term, "a term refers to what is not");
  refused(variant.form, {}, "a term refers to what is not");

  Executable twin = executable;
  twin.signature.arguments[1].name = "factor";
  refused(file.executables, {executable, twin}, "two kernels have one name");
}

TEST(FormText, ReadsWhatItWrote) {
  for (std::string text :
       {"grid", "grid rowRank=2 elementRank=3 steppings=across,strided,dense",
        "segments rowRank=1 offsets=u32",
        "each rowRank=1 mixes=f16:f16,bf16:f32 floatFlags=1,3"})
    EXPECT_EQ(formatForm(parseForm(text)), text);
  EXPECT_EQ(parseForm(" list  mixes=f16:f16 floatFlags=3"),
            makeFile().executables[0].variants[0].form);
}

TEST(FormText, NamesTheWordAtFault) {
  EXPECT_ERROR(parseForm(""), "expected grid|segments|each|list, not ''");
  EXPECT_ERROR(parseForm("grid rowRank=-1"), "expected a number, not '-1'");
  EXPECT_ERROR(parseForm("grid steppings=wide"), "not 'wide'");
  EXPECT_ERROR(parseForm("grid rank=1"), "not 'rank=1'");
}

TEST(Golden, KeepsItsMeaning) {
  Signature expected = {
      "scale_sum",
      {{"x", DType::I32, true, {}, {}}, {"scale", DType::I32, false, 2, {}}},
      {{"x", DType::I32, true, {}, 0}, {"sum", DType::I32, false, {}, {}}}};
  Kernel kernel = KernelFile::fromBytes(getGoldenBytes()).kernel();
  EXPECT_EQ(kernel.signature(), expected);
  EXPECT_EQ(Kernel::fromSource(kernel.source()).signature(), expected);
}

TEST(KernelFile, ATemporaryGivesItsKernelsAway) {
  std::string names;
  for (const Kernel &kernel : KernelFile::fromBytes(getGoldenBytes()).kernels())
    names += kernel.signature().name;
  EXPECT_EQ(names, "scale_sum");
}

TEST(Golden, RunsOnTheCpu) {
  if (!__builtin_cpu_supports("x86-64-v3"))
    GTEST_SKIP() << "the CPU lacks x86-64-v3";
  checkGoldenFile(*openCpu());
}

TEST(Golden, IsRefusedOnACpuThatLacksAFeature) {
  ExecutableFile file = decodeGolden();
  Executable &executable = file.executables.front();
  ASSERT_EQ(executable.target, "cpu");
  EXPECT_EQ(std::ranges::count(executable.features, "avx2"), 1);
  EXPECT_EQ(std::ranges::count(executable.features, "avx512f"), 0);

  // No processor has both.
  executable.features = {"sse2", "xop", "avx512f"};
  std::string bytes = encodeExecutableFile(file);
  Kernel kernel =
      KernelFile::fromBytes(std::as_bytes(std::span(bytes))).kernel();
  int32_t x = 1;
  Call call = {{View{nullptr, &x, DType::I32, {1}}}, {}};
  EXPECT_ERROR(kernel.fetch(openCpu(1)->stream(), call),
               "<bytes>: scale_sum (i32) needs a CPU with ");
  EXPECT_EQ(x, 1);
}

TEST(KernelFile, CodeForMixedListsServesListsWithFewerTypes) {
  using enum DType;
  RowForm form = {.kind = RowKind::List, .mixes = {{F16}, {BF16}, {F32}}};
  form.alignment = Alignment::Byte;
  std::string bytes = encodeExecutableFile(
      {"test",
       {compileExecutable(Kernel::fromLibrary("sum", F32), "cpu", {form})}});
  Kernel sum = KernelFile::fromBytes(std::as_bytes(std::span(bytes))).kernel();
  auto totalOf = [&](List list) {
    Scalar total = sum.fetch(openCpu(1)->stream(), {{std::move(list)}, {}})[0];
    return std::bit_cast<float>(static_cast<uint32_t>(total.bits));
  };

  // These bytes are 1 as f16, and 1/128 as bf16.
  uint16_t narrow = 0x3C00;
  float wide = 4;
  View half{nullptr, &narrow, F16, {}}, brain{nullptr, &narrow, BF16, {}};
  View single{nullptr, &wide, F32, {}};
  EXPECT_EQ(totalOf({half, brain, single}), 5 + 1 / 128.0F);
  EXPECT_EQ(totalOf({single, brain}), 4 + 1 / 128.0F);
  EXPECT_EQ(totalOf({half, half}), 2);
  EXPECT_EQ(totalOf({single}), 4);
  EXPECT_ERROR(totalOf({View{nullptr, &narrow, F8E5M2, {}}}),
               "compile it with --form 'list mixes=f8e5m2'");
}

TEST(KernelFile, SaysWhyItCannotReadAPath) {
  EXPECT_ERROR(KernelFile::read("/no/such/file"),
               "/no/such/file: cannot read: No such file or directory");
  EXPECT_ERROR(KernelFile::read("/"), "/: cannot read: Is a directory");
  EXPECT_ERROR(KernelFile::read("/dev/null"), "is a device or a pipe");
}

} // namespace
} // namespace tally
