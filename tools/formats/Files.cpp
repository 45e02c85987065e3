#include "tools/formats/Files.h"

#include "tools/formats/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <filesystem>
#include <list>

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
  return {data, std::move(*buffer)};
}

bool isSpecialFile(const std::string &path) {
  fs::file_status status;
  return !fs::status(path, status) && fs::is_other(status);
}

void createFolder(const std::string &path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail("cannot create the folder: {0}", error.message());
}

namespace {

/// An output under a temporary name, removed unless it is committed.
class PendingFile {
public:
  explicit PendingFile(const OutputFile &output)
      : path(output.path), destination(path) {
    if (fs::is_directory(path))
      check(std::make_error_code(std::errc::is_a_directory));
    // A rename would replace a device such as /dev/null, not write to it.
    if (isSpecialFile(path)) {
      write(output, path, fs::CD_OpenExisting);
      return;
    }
    // Likewise it would replace a link.
    if (fs::is_symlink_file(path))
      check(fs::real_path(path, destination));
    // Not fs::TempFile, which takes each % of the path for a placeholder.
    temporary = llvm::formatv("{0}.{1:x-}.tmp", destination,
                              llvm::sys::Process::GetRandomNumber());
    remover.setFile(temporary);
    llvm::sys::RemoveFileOnSignal(temporary);
    write(output, temporary, fs::CD_CreateNew);
  }

  void commit() {
    if (!temporary.empty())
      check(fs::rename(temporary, destination));
  }

private:
  void write(const OutputFile &output, const std::string &name,
             fs::CreationDisposition disposition) const {
    std::error_code error;
    llvm::raw_fd_ostream stream(name, error, disposition);
    check(error);
    output.write(stream);
    stream.close();
    error = stream.error();
    stream.clear_error();
    check(error);
  }

  void check(std::error_code error) const {
    if (error)
      fail("{0}: cannot write: {1}", printable(path), error.message());
  }

  std::string path;
  llvm::SmallString<128> destination;
  std::string temporary;
  llvm::FileRemover remover;
};

} // namespace

void writeFiles(llvm::ArrayRef<OutputFile> outputs,
                llvm::ArrayRef<std::string> inputs) {
  for (const OutputFile &output : outputs)
    for (const std::string &input : inputs)
      if (fs::equivalent(output.path, input))
        fail("{0}: would replace the input {1}; write somewhere else",
             printable(output.path), printable(input));

  std::list<PendingFile> pending;
  for (const OutputFile &output : outputs)
    pending.emplace_back(output);
  for (PendingFile &file : pending)
    file.commit();
}

} // namespace tally::formats
