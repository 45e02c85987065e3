#include "tools/formats/TensorFile.h"

#include "tools/formats/Files.h"
#include "tools/formats/Npy.h"
#include "tools/formats/Safetensors.h"
#include "tools/formats/Text.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"

namespace tally::formats {

template <typename Named>
static const Named *findByName(const std::vector<Named> &sorted,
                               llvm::StringRef name) {
  auto found = llvm::partition_point(
      sorted, [&](const Named &entry) { return entry.name < name; });
  return found != sorted.end() && found->name == name ? &*found : nullptr;
}

const Tensor *TensorFile::find(llvm::StringRef name) const {
  return findByName(tensors, name);
}

bool TensorFile::contains(llvm::StringRef name) const {
  return find(name) || findByName(unreadable, name);
}

std::string TensorFile::locate(llvm::StringRef name) const {
  return printable(path) + (isList ? ": tensor " + quote(name) : "");
}

std::string TensorFile::explain(const UnreadableTensor &tensor) const {
  return locate(tensor.name) + ": has " + tensor.reason;
}

static llvm::StringRef firstMemberOfZip(llvm::StringRef archive) {
  constexpr size_t nameSizeAt = 26, nameAt = 30;
  if (archive.size() < nameAt)
    return "";
  return archive.substr(
      nameAt, llvm::support::endian::read16le(archive.data() + nameSizeAt));
}

static bool isPickle(llvm::StringRef contents) {
  // The PROTO opcode, and a protocol from 2 to 5.
  if (contents.starts_with("\x80"))
    return contents.size() > 1 && contents[1] >= 2 && contents[1] <= 5;
  // Earlier protocols start with a container or a class, and soon memoize an
  // object: as number 0, or 1 in Python 2.
  llvm::StringRef start = contents.take_front(256);
  std::array<llvm::StringLiteral, 4> memos = {
      "p0\n", "p1\n", llvm::StringLiteral::withInnerNUL("q\0"), "q\1"};
  return start.find_first_of("(]}c") == 0 &&
         llvm::any_of(memos, [&](auto memo) { return start.contains(memo); });
}

std::optional<llvm::StringRef> describeOtherFormat(llvm::StringRef contents) {
  // The size of a header can start like any of the others.
  if (isSafetensors(contents))
    return std::nullopt;
  if (contents.starts_with("PK\3\4"))
    return firstMemberOfZip(contents).ends_with(".npy")
               ? "a NumPy .npz archive; unzip it to get .npy files"
               : "a zip archive, as torch.save writes; save it as .safetensors";
  if (contents.starts_with("PK\5\6"))
    return "an empty .npz or zip archive";
  if (isPickle(contents))
    return "a Python pickle; save it as .safetensors";
  if (contents.starts_with("version https://git-lfs"))
    return "a Git LFS pointer, not the data; run `git lfs pull`";
  if (contents.starts_with("GGUF"))
    return "a GGUF model; save it as .safetensors";
  if (contents.starts_with("\x89HDF"))
    return "an HDF5 file; save its arrays as .npy or .safetensors";
  if (contents.starts_with("\x1f\x8b"))
    return "compressed with gzip; unpack it first";
  llvm::StringRef text = contents.take_front(1024).ltrim();
  if (text.starts_with_insensitive("<!doctype html") ||
      text.starts_with_insensitive("<html"))
    return "a web page, not the data";
  return std::nullopt;
}

static TensorFile parse(const Bytes &bytes, llvm::StringRef stem) {
  llvm::StringRef contents = bytes.data;
  if (isNpy(contents))
    return parseNpy(bytes, stem);
  if (isSafetensors(contents))
    return parseSafetensors(bytes);
  if (std::optional<llvm::StringRef> other = describeOtherFormat(contents))
    fail("is {0}", *other);
  constexpr size_t smallestFile = 10; // A header's size, and "{}".
  if (contents.size() < smallestFile)
    fail("is cut off: it has only {0}", countOf(contents.size(), "byte"));
  if (contents.starts_with("{") &&
      contents.take_front(1024).contains("\"weight_map\""))
    fail("is a shard index, which needs a name that ends in .json");
  // Some downloaders reserve the whole file first.
  bool isBlank = contents.take_front(smallestFile).trim('\0').empty();
  fail("is neither a .npy nor a .safetensors file{0}",
       isBlank ? ": it starts with zeros, as an unfinished download may" : "");
}

bool hasTensorExtension(llvm::StringRef path) {
  return path.ends_with_insensitive(".npy") ||
         path.ends_with_insensitive(".safetensors");
}

TensorFile readTensorFile(const std::string &path) {
  return parseTensorFile(readFile(path), path);
}

TensorFile parseTensorFile(const Bytes &bytes, const std::string &path) {
  TensorFile file = withContext(
      path, [&] { return parse(bytes, llvm::sys::path::stem(path)); });
  file.path = path;
  return file;
}

} // namespace tally::formats
