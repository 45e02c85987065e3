#include "compiler/jit/cache/Cache.h"

#include "compiler/jit/cache/BuildId.h"
#include "compiler/jit/cache/DiskCache.h"
#include "runtime/ProcessLocal.h"
#include "runtime/file/ExecutableFile.h"
#include "tally/Cache.h"
#include "tally/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MathExtras.h"

#include <condition_variable>
#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <set>

using namespace tally;

static constexpr uint64_t defaultSize = uint64_t{256} << 20;
static constexpr uint64_t mostInMemory = uint64_t{8} << 20;

/// So that the cache stays where it is when the process changes its folder.
static std::string makeAbsolute(const std::string &path) {
  std::error_code ignored;
  return path.empty() ? "" : std::filesystem::absolute(path, ignored).string();
}

// A set-user-ID program takes nothing from its environment, and so has no cache
// on disk unless it asks for one.
static std::string getDefaultFolder() {
  if (const char *folder = secure_getenv("TALLY_CACHE_DIR"))
    return makeAbsolute(folder);
  // The XDG specification says to ignore a relative path.
  if (const char *base = secure_getenv("XDG_CACHE_HOME"); base && *base == '/')
    return std::string(base) + "/tally";
  if (const char *home = secure_getenv("HOME"); home && *home == '/')
    return std::string(home) + "/.cache/tally";
  return "";
}

static uint64_t getDefaultSize() {
  llvm::StringRef text = secure_getenv("TALLY_CACHE_SIZE"), digits = text;
  if (text.empty())
    return defaultSize;
  unsigned shift = digits.consume_back_insensitive("k")   ? 10
                   : digits.consume_back_insensitive("m") ? 20
                   : digits.consume_back_insensitive("g") ? 30
                                                          : 0;
  uint64_t number = 0;
  if (digits.getAsInteger(10, number))
    throw Error("TALLY_CACHE_SIZE takes a size such as 500M, or 0 to turn the "
                "cache off, not '" +
                text.str() + "'");
  return llvm::SaturatingMultiply(number, uint64_t{1} << shift);
}

namespace {

/// Entries by key. Those unused for longest are dropped first.
class MemoryCache {
public:
  std::optional<std::string> read(const std::string &key) {
    auto found = positions.find(key);
    if (found == positions.end())
      return std::nullopt;
    entries.splice(entries.end(), entries, found->second);
    return found->second->bytes;
  }

  void write(const std::string &key, const std::string &bytes, uint64_t size) {
    positions.emplace(key, entries.insert(entries.end(), {key, bytes}));
    for (used += bytes.size(); used > size; entries.pop_front()) {
      used -= entries.front().bytes.size();
      positions.erase(entries.front().key);
    }
  }

private:
  struct Entry {
    std::string key;
    std::string bytes;
  };
  std::list<Entry> entries;
  std::map<std::string, std::list<Entry>::iterator> positions;
  uint64_t used = 0;
};

/// What the child of a fork cannot take over, as it lacks the other threads.
struct ProcessState {
  std::mutex mutex;
  MemoryCache memory;
  /// The keys that some thread is compiling.
  std::set<std::string> pending;
  std::condition_variable settled;
};

struct Cache {
  DiskCache getDisk() const {
    return {folder ? *folder : getDefaultFolder(),
            size ? *size : getDefaultSize()};
  }

  ProcessLocal<ProcessState> state;
  // What the user has set, under the state's lock.
  std::optional<std::string> folder;
  std::optional<uint64_t> size;
};

} // namespace

/// Never destroyed, since other threads may compile while the process ends.
static Cache &getCache() {
  static Cache &cache = *new Cache;
  return cache;
}

static void changeSettings(llvm::function_ref<void(Cache &)> change) {
  ProcessState &state = getCache().state.get();
  std::lock_guard lock(state.mutex);
  change(getCache());
  state.memory = {};
}

void tally::setCacheFolder(const std::string &path) {
  changeSettings([&](Cache &cache) { cache.folder = makeAbsolute(path); });
}

void tally::setCacheSize(uint64_t bytes) {
  changeSettings([&](Cache &cache) { cache.size = bytes; });
}

static std::string makeKey(std::initializer_list<std::string_view> inputs) {
  llvm::BLAKE3 hash;
  hash.update(getBuildId());
  for (std::string_view input : inputs) {
    hash.update(std::to_string(input.size()) + ":");
    hash.update(input);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

/// The executable in an entry, if that is whole and was written for this key.
static std::optional<Executable>
decodeEntry(const std::string &key, const std::optional<std::string> &bytes) {
  if (!bytes)
    return std::nullopt;
  try {
    ExecutableFile file = decodeExecutableFile(*bytes);
    if (file.origin != key)
      return std::nullopt;
    return std::move(file.executables.front());
  } catch (const Error &) {
    return std::nullopt;
  }
}

Executable tally::getCached(std::initializer_list<std::string_view> inputs,
                            const std::function<Executable()> &compile) {
  std::string key = makeKey(inputs);
  ProcessState &state = getCache().state.get();
  std::unique_lock lock(state.mutex);
  DiskCache disk = getCache().getDisk();
  if (disk.size == 0) {
    lock.unlock();
    return compile();
  }
  if (getBuildId().empty())
    disk.folder.clear();

  state.settled.wait(lock, [&] { return !state.pending.contains(key); });
  std::optional<std::string> bytes = state.memory.read(key);
  if (bytes) {
    lock.unlock();
    std::optional<Executable> found = decodeEntry(key, bytes);
    return found ? std::move(*found) : compile();
  }
  state.pending.insert(key);
  lock.unlock();
  llvm::scope_exit settle([&] {
    std::lock_guard lock(state.mutex);
    state.pending.erase(key);
    state.settled.notify_all();
  });

  bytes = disk.read(key);
  std::optional<Executable> executable = decodeEntry(key, bytes);
  if (!executable) {
    executable = compile();
    bytes = encodeExecutableFile({key, {*executable}});
    disk.write(key, *bytes);
  }
  std::lock_guard relock(state.mutex);
  state.memory.write(key, *bytes, std::min(disk.size, mostInMemory));
  return std::move(*executable);
}
