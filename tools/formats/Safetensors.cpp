#include "tools/formats/Safetensors.h"

#include "tools/formats/Json.h"
#include "tools/formats/Text.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

namespace json = llvm::json;

namespace tally::formats {

static constexpr size_t headerAt = sizeof(uint64_t);
static constexpr llvm::StringLiteral metadataKey = "__metadata__";

namespace {

/// What the header says of one tensor. Offsets count from the header's end.
struct Entry {
  std::string name;
  std::string typeName;
  std::optional<DType> dtype;
  Shape shape;
  uint64_t begin = 0;
  uint64_t end = 0;
};

} // namespace

static std::string typeNameOf(DType dtype) {
  if (dtype == DType::F8E4M3FN)
    return "F8_E4M3";
  if (dtype == DType::F8E5M2)
    return "F8_E5M2";
  return llvm::StringRef(nameOf(dtype)).upper();
}

static std::vector<uint64_t> parseSizes(const json::Object &fields,
                                        llvm::StringRef key) {
  std::vector<uint64_t> sizes;
  json::Path::Root root;
  const json::Value *value = fields.get(key);
  if (!value || !json::fromJSON(*value, sizes, root))
    fail("needs '{0}', a list of whole numbers that are not negative", key);
  return sizes;
}

static Entry parseEntry(llvm::StringRef name, const json::Value &value) {
  const json::Object *fields = value.getAsObject();
  if (!fields || !fields->getString("dtype"))
    fail("needs 'dtype', the name of a type");
  Entry entry;
  entry.name = name;
  entry.typeName = *fields->getString("dtype");
  for (const DTypeInfo &info : dtypes)
    if (typeNameOf(info.dtype) == entry.typeName)
      entry.dtype = info.dtype;
  entry.shape = parseSizes(*fields, "shape");
  checkRank(entry.shape.size());

  std::vector<uint64_t> offsets = parseSizes(*fields, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    fail("its data_offsets {0} are not a start and an end",
         formatShape(offsets));
  entry.begin = offsets[0];
  entry.end = offsets[1];
  if (entry.dtype) {
    uint64_t needed = byteSizeOf(*entry.dtype, entry.shape);
    if (needed != entry.end - entry.begin)
      fail("{0} needs {1}, but its data_offsets span {2}",
           formatType(*entry.dtype, entry.shape), countOf(needed, "byte"),
           entry.end - entry.begin);
  }
  return entry;
}

/// Whether these bytes are zeros that only align what follows them.
/// The format has no such thing, but it hides no value.
static bool isPadding(llvm::StringRef data, uint64_t begin, uint64_t end) {
  return begin == end || (end - begin < (end & -end) &&
                          data.slice(begin, end).trim('\0').empty());
}

/// Every other byte of the data must belong to exactly one tensor.
static void checkLayout(llvm::ArrayRef<Entry> entries, llvm::StringRef data) {
  uint64_t dataSize = data.size();
  std::vector<const Entry *> byOffset;
  for (const Entry &entry : entries)
    byOffset.push_back(&entry);
  llvm::sort(byOffset, [](const Entry *left, const Entry *right) {
    return std::tie(left->begin, left->name) <
           std::tie(right->begin, right->name);
  });

  const Entry *previous = nullptr;
  uint64_t covered = 0;
  for (const Entry *entry : byOffset) {
    if (entry->end > dataSize)
      fail("is cut off: tensor {0} ends at byte {1} of the data, but the file "
           "has {2}",
           quote(entry->name), entry->end, dataSize);
    if (entry->begin == entry->end)
      continue;
    if (entry->begin < covered)
      fail("tensor {0} overlaps tensor {1}", quote(entry->name),
           quote(previous->name));
    if (!isPadding(data, covered, entry->begin))
      fail("has a gap of {0} before tensor {1}",
           countOf(entry->begin - covered, "byte"), quote(entry->name));
    covered = entry->end;
    previous = entry;
  }
  if (!isPadding(data, covered, dataSize))
    fail("has {0} after its last tensor",
         countOf(dataSize - covered, "more byte"));
}

static UnreadableTensor describeUnreadable(const Entry &entry) {
  // F8_E8M0, F4, C64 and their like.
  bool isFloat = llvm::StringRef(entry.typeName).find_first_of("FC") == 0;
  return {entry.name,
          llvm::formatv("the type {0}, {1}", quote(entry.typeName),
                        isFloat ? "a float type that Tally cannot read"
                                : "which Tally does not know")};
}

static uint64_t headerSizeOf(llvm::StringRef contents) {
  return llvm::support::endian::read64le(contents.data());
}

bool isSafetensors(llvm::StringRef contents) {
  // Text has no zero bytes, so it never starts with so small a number.
  return contents.size() > headerAt &&
         llvm::isUInt<40>(headerSizeOf(contents)) &&
         contents.drop_front(headerAt).ltrim().starts_with("{");
}

TensorFile parseSafetensors(const Bytes &bytes) {
  uint64_t headerSize = headerSizeOf(bytes.data);
  if (headerSize > maxJsonSize)
    fail("has a header of {0} bytes; the limit is {1}", headerSize,
         maxJsonSize);
  uint64_t dataAt = headerAt + headerSize;
  if (bytes.data.size() < dataAt)
    fail("is cut off within its header, after {0} bytes", bytes.data.size());
  json::Object header = withContext("its header", [&] {
    return parseJsonObject(bytes.data.slice(headerAt, dataAt));
  });

  TensorFile file;
  file.isList = true;
  std::vector<Entry> entries;
  for (const auto *member : json::sortedElements(header)) {
    llvm::StringRef name = member->first;
    if (name == metadataKey)
      file.metadata = llvm::formatv("{0}", member->second);
    else
      entries.push_back(withContext("tensor " + quote(name), [&] {
        return parseEntry(name, member->second);
      }));
  }
  checkLayout(entries, bytes.data.drop_front(dataAt));

  for (const Entry &entry : entries) {
    if (entry.dtype)
      file.tensors.push_back(
          {entry.name, *entry.dtype, entry.shape,
           bytes.slice(dataAt + entry.begin, dataAt + entry.end)});
    else
      file.unreadable.push_back(describeUnreadable(entry));
  }
  return file;
}

static std::string formatHeader(llvm::ArrayRef<Tensor> tensors,
                                llvm::StringRef metadata) {
  std::string header;
  llvm::raw_string_ostream text(header);
  json::OStream writer(text);
  writer.object([&] {
    if (!metadata.empty()) {
      writer.attributeBegin(metadataKey);
      writer.rawValue(metadata);
      writer.attributeEnd();
    }
    uint64_t begin = 0;
    for (const Tensor &tensor : tensors) {
      uint64_t end = begin + tensor.bytes.data.size();
      writer.attributeObject(tensor.name, [&] {
        writer.attribute("dtype", typeNameOf(tensor.dtype));
        writer.attribute("shape", tensor.shape);
        writer.attribute("data_offsets", json::Array{begin, end});
      });
      begin = end;
    }
  });
  return header;
}

void writeSafetensors(llvm::raw_ostream &stream, std::vector<Tensor> tensors,
                      llvm::StringRef metadata) {
  // Widest first, after a padded header, leaves every tensor aligned.
  llvm::sort(tensors, [](const Tensor &left, const Tensor &right) {
    unsigned leftSize = bytesOf(left.dtype), rightSize = bytesOf(right.dtype);
    return leftSize != rightSize ? leftSize > rightSize
                                 : left.name < right.name;
  });
  std::string header = formatHeader(tensors, metadata);
  header.resize(llvm::alignTo(header.size(), sizeof(uint64_t)), ' ');
  llvm::support::endian::write<uint64_t>(stream, header.size(),
                                         llvm::endianness::little);
  stream << header;
  for (const Tensor &tensor : tensors)
    stream << tensor.bytes.data;
}

} // namespace tally::formats
