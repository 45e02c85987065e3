#include "compiler/jit/cache/DiskCache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tally;
namespace fs = llvm::sys::fs;

/// pruneCache would also take other programs' files, if they lay among ours.
static std::string entriesIn(const std::string &folder) {
  return folder + "/tally-code";
}

/// pruneCache goes by this prefix.
static std::string pathOf(const std::string &folder, const std::string &key) {
  return entriesIn(folder) + "/llvmcache-" + key;
}

static bool isOnlyOurs(const fs::file_status &status) {
  return status.getUser() == geteuid() &&
         !(status.permissions() & (fs::group_write | fs::others_write));
}

static bool isUsable(const std::string &folder) {
  fs::file_status status;
  return !fs::status(folder, status) && isOnlyOurs(status);
}

static bool makeUsable(const std::string &folder) {
  return !fs::create_directories(folder, /*IgnoreExisting=*/true,
                                 fs::owner_all) &&
         isUsable(folder);
}

std::optional<std::string> DiskCache::read(const std::string &key) const {
  if (!isUsable(folder) || !isUsable(entriesIn(folder)))
    return std::nullopt;
  // Opening a pipe would otherwise wait for a writer.
  int file = open(pathOf(folder, key).c_str(),
                  O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0)
    return std::nullopt;
  llvm::scope_exit closeFile([&] { close(file); });

  fs::file_status status;
  if (fs::status(file, status) || !fs::is_regular_file(status) ||
      !isOnlyOurs(status) || status.getSize() > size)
    return std::nullopt;
  auto buffer = llvm::MemoryBuffer::getOpenFileSlice(
      file, key, status.getSize(), /*Offset=*/0, /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  // Pruning goes by the time of access, which most mounts keep only roughly.
  futimens(file, nullptr);
  return (*buffer)->getBuffer().str();
}

/// Not llvm::writeToOutput, which installs signal handlers in the user's
/// process and lets the umask decide who may write the file.
static void publish(const std::string &path, const std::string &bytes) {
  std::string temporary = path + ".XXXXXX";
  int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0)
    return;
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  stream << bytes;
  stream.close();
  if (stream.has_error() || fs::rename(temporary, path))
    unlink(temporary.c_str());
  stream.clear_error();
}

/// Listing a full folder takes as long as a compile. So it is done once a
/// minute, or when this process has written a sixteenth of the size.
static void prune(const std::string &folder, uint64_t size, uint64_t written) {
  static std::atomic<uint64_t> sinceLast = 0;
  bool isDue = (sinceLast += written) > size / 16;
  llvm::CachePruningPolicy policy = {.Interval =
                                         std::chrono::seconds(isDue ? 0 : 60),
                                     .Expiration = std::chrono::seconds(0),
                                     .MaxSizeBytes = size};
  // pruneCache aborts if the path stops leading anywhere while it works, as
  // when a user clears the cache. This path leads to the folder even then.
  int held = open(folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  if (held < 0)
    return;
  if (llvm::pruneCache("/proc/self/fd/" + std::to_string(held), policy))
    sinceLast = 0;
  close(held);
}

/// A write past this limit raises SIGXFSZ, which ends the process.
static uint64_t getLargestFile() {
  rlimit limit = {};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void DiskCache::write(const std::string &key, const std::string &bytes) const {
  if (folder.empty() || bytes.size() > std::min(size, getLargestFile()) ||
      !makeUsable(folder) || !makeUsable(entriesIn(folder)))
    return;
  publish(pathOf(folder, key), bytes);
  prune(entriesIn(folder), size, bytes.size());
}
