#include "tools/tally/FileSearch.h"

#include "tools/formats/Files.h"
#include "tools/formats/Shards.h"
#include "tools/formats/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace fs = llvm::sys::fs;
using namespace tally::formats;

namespace tally::cli {

static bool hasScannedName(llvm::StringRef path) {
  llvm::StringRef name = llvm::sys::path::filename(path);
  // An index may name a variant, as in model.safetensors.index.fp16.json.
  return hasTensorExtension(name) ||
         (name.contains_insensitive(".safetensors.index.") &&
          hasIndexExtension(name));
}

static bool isHidden(llvm::StringRef path) {
  return llvm::sys::path::filename(path).starts_with(".");
}

/// The message for something in a folder that the search passed over.
static std::string explainPassedOver(const std::string &path) {
  std::string subject = printable(path) + ": is ";
  if (isHidden(path))
    return subject + "hidden";
  if (!fs::is_regular_file(path))
    return subject +
           (fs::exists(path) ? "not a regular file" : "a broken link");
  try {
    return subject + describeOtherFormat(readFile(path).data)
                         .value_or("not named .npy or .safetensors")
                         .str();
  } catch (const Error &error) {
    return error.what();
  }
}

namespace {

class Search {
public:
  /// Takes a path that must lead to something to scan.
  void addPath(const std::string &path) {
    fs::file_status status;
    if (std::error_code error = fs::status(path, status))
      addError(path, printable(path) + ": cannot read: " + error.message());
    else if (fs::is_directory(status))
      addFolder(path, status.getUniqueID());
    else if (hasIndexExtension(path))
      addIndex(path, status.getUniqueID());
    else
      addFile(path, status);
  }

  SearchResult finish() && {
    // A link may since have led to what was passed over under another name.
    for (const std::string &path : passedOver) {
      fs::UniqueID id;
      if (fs::getUniqueID(path, id) ||
          (!filePositions.contains(id) && visited.insert(id).second))
        result.omissions.push_back(
            {path, std::nullopt, explainPassedOver(path), /*isError=*/false});
    }
    return std::move(result);
  }

private:
  FoundFile &addFile(const std::string &path, const fs::file_status &status) {
    auto [position, isNew] =
        filePositions.emplace(status.getUniqueID(), result.files.size());
    if (isNew)
      result.files.push_back({path, status.getSize(), {}});
    return result.files[position->second];
  }

  void addIndex(const std::string &path, fs::UniqueID id) {
    // Read again if met again: linked from another folder, it has other shards.
    visited.insert(id);
    try {
      for (const auto &[shard, tensors] : readShardIndex(path))
        addShard(shard, tensors, path);
    } catch (const Error &error) {
      addError(path, error.what());
    }
  }

  void addShard(const std::string &path,
                const std::vector<std::string> &tensors,
                const std::string &index) {
    fs::file_status status;
    if (std::error_code error = fs::status(path, status))
      addError(path, llvm::formatv("{0}: is a missing shard of {1}: {2}",
                                   printable(path), printable(index),
                                   error.message()));
    else
      addFile(path, status).promised[index] = tensors;
  }

  void addFolder(const std::string &path, fs::UniqueID id) {
    if (!visited.insert(id).second)
      return;
    std::set<std::string> entries;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error))
      entries.insert(entry->path());
    if (error)
      addError(path, printable(path) + ": cannot list: " + error.message());

    for (const std::string &entry : entries) {
      // Opening a pipe that nobody writes to would wait for ever.
      bool isWanted = fs::is_directory(entry) ||
                      (hasScannedName(entry) && !isSpecialFile(entry));
      if (isWanted && !isHidden(entry))
        addPath(entry);
      else
        passedOver.push_back(entry);
    }
  }

  /// A missing file has no identity but its path, and gets one message.
  void addError(const std::string &path, const std::string &message) {
    if (failed.insert(path).second)
      result.omissions.push_back(
          {path, std::nullopt, message, /*isError=*/true});
  }

  SearchResult result;
  std::map<fs::UniqueID, size_t> filePositions;
  std::set<fs::UniqueID> visited;
  std::set<std::string> failed;
  std::vector<std::string> passedOver;
};

} // namespace

SearchResult findTensorFiles(llvm::ArrayRef<std::string> paths) {
  Search search;
  for (const std::string &path : paths)
    search.addPath(path);
  return std::move(search).finish();
}

} // namespace tally::cli
