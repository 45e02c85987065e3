#ifndef TALLY_TOOLS_FORMATS_FILES_H
#define TALLY_TOOLS_FORMATS_FILES_H

#include "tools/formats/Tensor.h"

namespace tally::formats {

/// Maps a file, or reads a pipe to its end.
Bytes readFile(const std::string &path);

/// Whether the path leads to a device, a pipe or a socket.
bool isSpecialFile(const std::string &path);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_FILES_H
