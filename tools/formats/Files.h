#ifndef TALLY_TOOLS_FORMATS_FILES_H
#define TALLY_TOOLS_FORMATS_FILES_H

#include "tools/formats/Tensor.h"

#include "llvm/Support/raw_ostream.h"

#include <functional>

namespace tally::formats {

/// Maps a file, or reads a pipe to its end.
Bytes readFile(const std::string &path);

/// Whether the path leads to a device, a pipe or a socket.
bool isSpecialFile(const std::string &path);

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

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_FILES_H
