// Every kernel's PTX assembles for each supported GPU. This needs no GPU.

#include "test/conformance/harness/DeviceTest.h"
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

static void testKernel(const Kernel &kernel,
                       Alignment alignment = Alignment::Vector) {
  llvm::ErrorOr<std::string> ptxas = llvm::sys::findProgramByName("ptxas");
  if (!ptxas)
    GTEST_SKIP() << "ptxas is not on PATH";
  for (const char *target : {"sm_75", "sm_80", "sm_90", "sm_120"}) {
    SCOPED_TRACE(target);
    std::string ptx = emitVariant(kernel, target, Format::Assembly, {{.alignment = alignment}});
    EXPECT_NE(ptx.find(".entry"), std::string::npos);
    EXPECT_EQ(ptx.find(".extern"), std::string::npos);
    expectAssembles(*ptxas, ptx, target);
  }
}

static const TestFamily family([] {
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
  testKernel(kernel, Alignment::Element);
  testKernel(kernel, Alignment::Byte);
}
