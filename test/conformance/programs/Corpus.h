#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_CORPUS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_CORPUS_H

#include "compiler/jit/Kernel.h"

namespace conformance {

/// The text of one kernel, and a name that suits a test.
struct Program {
  std::string name;
  std::string text;
};

/// The files in corpus/ and examples/. A file with a line `// each $T: i8 i16`
/// gives one program for each word, which replaces `$T` and joins the name.
const std::vector<Program> &corpus();
const std::string &corpusText(const std::string &name);

/// A library kernel at one choice of types.
struct LibraryEntry {
  std::string kernelName;
  tally::DType dtype;
  std::optional<tally::DType> accumulator;

  std::string name() const;
  tally::Kernel build() const;
};

/// Every library kernel at every type, and at each wider accumulator.
std::vector<LibraryEntry> libraryEntries();

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_CORPUS_H
