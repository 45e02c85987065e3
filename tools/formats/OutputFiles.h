// Files that appear whole or not at all.

#ifndef TALLY_TOOLS_FORMATS_OUTPUTFILES_H
#define TALLY_TOOLS_FORMATS_OUTPUTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <functional>

namespace tally::formats {

/// Also creates its parents, and accepts a folder that exists.
void createFolder(const std::string &path);

struct OutputFile {
  std::string path;
  std::function<void(llvm::raw_ostream &)> write;
};

/// Writes every file in full before the first takes its name. Refuses to
/// replace any of `inputs`, under whatever name.
void writeFiles(llvm::ArrayRef<OutputFile> outputs,
                llvm::ArrayRef<std::string> inputs);

/// For a thread that is about to end the process. A `writeFiles` under way has
/// then either named all of its files, or left none and waits for ever.
void abandonOutputFiles();

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_OUTPUTFILES_H
