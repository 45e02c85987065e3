#include "test/conformance/programs/Corpus.h"

#include "llvm/ADT/StringExtras.h"

#include <stdexcept>

using namespace conformance;
using namespace tally;

static void expand(const Program &file, std::vector<Program> &programs) {
  auto [before, rest] = llvm::StringRef(file.text).split("// each ");
  if (rest.empty()) {
    programs.push_back(file);
    return;
  }
  auto [line, after] = rest.split('\n');
  auto [variable, words] = line.split(": ");
  for (llvm::StringRef word : llvm::split(words, ' ')) {
    llvm::SmallVector<llvm::StringRef> parts;
    after.split(parts, variable);
    expand(
        {file.name + "_" + word.str(), before.str() + llvm::join(parts, word)},
        programs);
  }
}

const std::vector<Program> &conformance::corpus() {
  static const std::vector<Program> all = [] {
    const std::vector<Program> files = {
#include "CorpusFiles.inc"
    };
    std::vector<Program> programs;
    for (const Program &file : files)
      expand(file, programs);
    return programs;
  }();
  return all;
}

const std::string &conformance::corpusText(const std::string &name) {
  for (const Program &program : corpus())
    if (program.name == name)
      return program.text;
  throw std::invalid_argument("the corpus has no program " + name);
}

std::string LibraryEntry::name() const {
  std::string name = kernelName + "_" + std::string(nameOf(dtype));
  return accumulator ? name + "_in_" + std::string(nameOf(*accumulator)) : name;
}

Kernel LibraryEntry::build() const {
  return Kernel::fromLibrary(kernelName, dtype, accumulator);
}

std::vector<LibraryEntry> conformance::libraryEntries() {
  std::vector<LibraryEntry> entries;
  for (const std::string &name : Kernel::libraryNames())
    for (const DTypeInfo &type : dtypes)
      if (Kernel::libraryHas(name, type.dtype))
        entries.push_back({name, type.dtype, std::nullopt});
  for (const char *name : {"sum", "prod", "mean", "var", "norm", "health"})
    for (DType dtype : {DType::F16, DType::BF16, DType::F32})
      entries.push_back({name, dtype, DType::F64});
  return entries;
}
