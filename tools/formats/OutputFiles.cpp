#include "tools/formats/OutputFiles.h"

#include "tools/formats/Files.h"
#include "tools/formats/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <filesystem>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace tally::formats {

void createFolder(const std::string &path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail("cannot create the folder: {0}", error.message());
}

/// The descriptor of this process that a name such as /dev/stdout stands for.
static std::optional<int> findDescriptor(std::filesystem::path path) {
  // A loop of links does not exist.
  while (fs::exists(path.c_str()) && fs::is_symlink_file(path.c_str())) {
    if (fs::equivalent(path.parent_path().c_str(), "/proc/self/fd"))
      return std::stoi(path.filename());
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return std::nullopt;
}

namespace {

/// The temporary files that exist. Not llvm::sys::RemoveFileOnSignal, whose
/// handlers also fire for a signal that is ignored, as under nohup.
struct Temporaries {
  /// Never destroyed, since a signal may come while the process ends.
  static Temporaries &get() {
    static Temporaries &all = *new Temporaries;
    return all;
  }

  std::mutex mutex;
  std::set<std::string> paths;
};

/// An output under a temporary name, removed unless it is committed.
class PendingFile {
public:
  explicit PendingFile(const OutputFile &output) : output(output) {}
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;

  ~PendingFile() {
    std::lock_guard lock(temporaries.mutex);
    if (temporaries.paths.erase(temporary))
      unlink(temporary.c_str());
  }

  void write() {
    int file = open();
    llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
    output.write(stream);
    stream.flush();
    // After a crash, a name could otherwise outlive its data. EINVAL means
    // that this kind of file has nothing to sync.
    std::error_code error;
    if (fsync(file) != 0 && errno != EINVAL)
      error = llvm::errnoAsErrorCode();
    stream.close();
    if (stream.has_error())
      error = stream.error();
    stream.clear_error();
    check(error);
  }

  /// Needs the lock.
  void commit() {
    if (temporary.empty())
      return;
    check(fs::rename(temporary, destination));
    temporaries.paths.erase(temporary);
  }

private:
  int open() {
    if (fs::is_directory(output.path))
      check(std::make_error_code(std::errc::is_a_directory));
    int file = -1;
    // Others write to its file too, as after `>> log`.
    if (std::optional<int> descriptor = findDescriptor(output.path)) {
      file = dup(*descriptor);
      check(file < 0 ? llvm::errnoAsErrorCode() : std::error_code());
      return file;
    }
    // A rename would replace a device such as /dev/null, not write to it.
    if (isSpecialFile(output.path)) {
      check(fs::openFileForWrite(output.path, file, fs::CD_OpenExisting));
      return file;
    }
    // Likewise it would replace a link.
    destination = output.path;
    if (fs::is_symlink_file(output.path))
      destination = followLinks(output.path);
    // Not fs::TempFile, which takes each % of the path for a placeholder.
    temporary = std::filesystem::path(destination.c_str())
                    .replace_filename(
                        llvm::formatv(".tally-{0:x-}.tmp",
                                      llvm::sys::Process::GetRandomNumber())
                            .str());
    // A private file stays private.
    llvm::ErrorOr<fs::perms> earlier = fs::getPermissions(destination);
    unsigned mode = earlier ? *earlier & fs::all_all : 0666;

    std::lock_guard lock(temporaries.mutex);
    check(fs::openFileForWrite(temporary, file, fs::CD_CreateNew, fs::OF_None,
                               mode));
    temporaries.paths.insert(temporary);
    return file;
  }

  /// The last link may lead to a file that is not there yet.
  std::string followLinks(std::filesystem::path path) const {
    std::error_code error = fs::access(path.string(), fs::AccessMode::Exist);
    if (error != std::errc::no_such_file_or_directory)
      check(error);
    while (fs::is_symlink_file(path.string())) {
      path = path.parent_path() / std::filesystem::read_symlink(path, error);
      check(error);
    }
    return path;
  }

  void check(std::error_code error) const {
    if (error)
      fail("{0}: cannot write: {1}", printable(output.path), error.message());
  }

  Temporaries &temporaries = Temporaries::get();
  const OutputFile &output;
  llvm::SmallString<128> destination;
  std::string temporary;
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
    pending.emplace_back(output).write();
  std::lock_guard lock(Temporaries::get().mutex);
  for (PendingFile &file : pending)
    file.commit();
}

void abandonOutputFiles() {
  Temporaries &temporaries = Temporaries::get();
  temporaries.mutex.lock();
  for (const std::string &path : temporaries.paths)
    unlink(path.c_str());
}

} // namespace tally::formats
