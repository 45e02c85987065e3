#include "tools/formats/Files.h"

#include "tools/formats/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace fs = llvm::sys::fs;

namespace tally::formats {

Bytes readFile(const std::string &path) {
  fs::file_type type = fs::get_file_type(path);
  if (type == fs::file_type::directory_file)
    fail("{0}: is a folder, not a file", printable(path));
  if (type == fs::file_type::character_file ||
      type == fs::file_type::block_file)
    fail("{0}: is a device, not a file", printable(path));
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    fail("{0}: cannot read: {1}", printable(path), buffer.getError().message());
  llvm::StringRef data = (*buffer)->getBuffer();
  bool isMapped =
      (*buffer)->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap;
  return {data, std::move(*buffer), isMapped ? data : ""};
}

bool isSpecialFile(const std::string &path) {
  fs::file_status status;
  return !fs::status(path, status) && fs::is_other(status);
}

} // namespace tally::formats
