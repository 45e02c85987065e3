// Every kernel's PTX assembles for each supported GPU. This needs no GPU.

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/RowKernels.h"
#include "test/conformance/programs/ScalarPrograms.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace conformance;
using namespace tally;

static void expectAssembles(const std::string &ptxas, const std::string &ptx,
                            const std::string &target) {
  llvm::SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("tally", "ptx", path));
  llvm::FileRemover remover(path);
  ASSERT_FALSE(llvm::sys::writeFileWithEncoding(path, ptx));
  // The optimiser would take most of the time, and it accepts nothing more.
  EXPECT_EQ(llvm::sys::ExecuteAndWait(
                ptxas, {ptxas, "--gpu-name", target, "--opt-level", "0",
                        "--output-file", "/dev/null", path}),
            0);
}

static void testKernel(const Kernel &kernel, const VariantKey &key = {}) {
  llvm::ErrorOr<std::string> ptxas = llvm::sys::findProgramByName("ptxas");
  if (!ptxas)
    GTEST_SKIP() << "ptxas is not on PATH";
  for (const char *target : {"sm_75", "sm_80", "sm_90", "sm_120"}) {
    SCOPED_TRACE(target);
    std::string ptx = emitVariant(kernel, target, Format::Assembly, key);
    EXPECT_NE(ptx.find(".entry"), std::string::npos);
    EXPECT_EQ(ptx.find(".extern"), std::string::npos);
    expectAssembles(*ptxas, ptx, target);
  }
}

/// A grid whose tensors all step alike.
static VariantKey gridKey(const Signature &signature, Stepping stepping,
                          uint64_t rows, uint64_t length) {
  RowForm form = {.rowRank = 1};
  if (stepping != Stepping::Dense)
    for (const auto *list : {&signature.arguments, &signature.results})
      for (const Parameter &parameter : *list)
        form.steppings.push_back(parameter.isTensor ? stepping
                                                    : Stepping::Strided);
  return {form, classifySizes(form, rows, length, rows)};
}

static std::vector<std::pair<std::string, VariantKey>>
keysOfRows(const Signature &signature) {
  using enum Stepping;
  VariantKey strided = gridKey(signature, Strided, 100, 100);
  strided.form.rowRank = strided.form.elementRank = 2;
  strided.form.alignment = Alignment::Byte;
  return {{"TinyRows", gridKey(signature, Dense, 100, 4)},
          {"ShortRows", gridKey(signature, Dense, 100, 1000)},
          {"LongRows", gridKey(signature, Dense, 10, 100'000)},
          {"ShortColumns", gridKey(signature, Across, 1000, 16)},
          {"LongColumns", gridKey(signature, Across, 32, 100'000)},
          {"Strided", strided},
          {"Segments", {{RowKind::Segments, 1, 1, Alignment::Element}}},
          {"Each", {{RowKind::Each, 1}}},
          {"List", {{RowKind::List}}}};
}

/// Each form with the hash, and with one of the other kernels.
static void addTestsOfRows() {
  size_t forms = keysOfRows({}).size();
  for (size_t i = 0; i < forms; ++i)
    for (RowKernel each :
         {RowKernel::Hash, rowKernels[1 + i % (rowKernels.size() - 1)]})
      addTest("PtxasRows", keysOfRows({})[i].first + "_" + nameOf(each), [=] {
        const Kernel &kernel = subjectOf(each).kernel();
        testKernel(kernel, keysOfRows(kernel.signature())[i].second);
      });
}

static const TestFamily family([] {
  addTestsOfRows();
  for (const LibraryEntry &entry : libraryEntries())
    addTest("PtxasLibrary", entry.name(),
            [entry] { testKernel(entry.build()); });
  for (const std::vector<Program> &programs :
       {corpus(), scalarPrograms(scalarTypes), idiomPrograms()})
    for (const Program &program : programs)
      addTest("PtxasCorpus", program.name, [program] {
        testKernel(Kernel::fromSource(program.text, program.name));
      });
});

TEST(PtxasCorpus, Misaligned) {
  Kernel kernel = Kernel::fromSource(corpusText("unscale"), "unscale");
  testKernel(kernel, {{.alignment = Alignment::Element}});
  testKernel(kernel, {{.alignment = Alignment::Byte}});
}

TEST(PtxasRows, MixedList) {
  using enum DType;
  testKernel(Kernel::fromLibrary("unscale_clip", F32),
             {{.kind = RowKind::List,
               .mixes = {{F16, F16}, {BF16, BF16}, {F8E4M3FN, F8E4M3FN}}}});
}
