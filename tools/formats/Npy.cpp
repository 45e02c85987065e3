#include "tools/formats/Npy.h"

#include "tools/formats/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

namespace tally::formats {

static constexpr llvm::StringLiteral magic = "\x93NUMPY";
/// After the magic and two bytes of version.
static constexpr size_t headerSizeAt = 8;
/// By default NumPy reads none of more than 10,000 bytes.
static constexpr uint64_t maxHeaderSize = 1 << 20;

namespace {

struct Header {
  llvm::StringRef descr;
  bool fortranOrder = false;
  Shape shape;
};

/// Parses `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
public:
  explicit HeaderParser(llvm::StringRef text) : rest(text) {}

  Header parse() {
    std::optional<llvm::StringRef> descr;
    std::optional<bool> fortranOrder;
    std::optional<Shape> shape;
    parseList("{", "}", [&] {
      llvm::StringRef key = parseString();
      expect(":");
      if (key == "descr")
        descr = parseDescr();
      else if (key == "fortran_order")
        fortranOrder = parseBool();
      else if (key == "shape")
        shape = parseShape();
      else
        fail("its header has the unknown key {0}", quote(key));
    });
    if (!descr || !fortranOrder || !shape)
      fail("its header lacks one of 'descr', 'fortran_order' and 'shape'");
    return {*descr, *fortranOrder, *shape};
  }

private:
  bool consume(llvm::StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  [[noreturn]] void expected(llvm::StringRef what) const {
    fail("its header is damaged: expected {0} at {1}", what,
         quote(rest.take_front(20).rtrim()));
  }

  void expect(llvm::StringRef token) {
    if (!consume(token))
      expected(quote(token));
  }

  void parseList(llvm::StringRef open, llvm::StringRef close,
                 llvm::function_ref<void()> parseItem) {
    expect(open);
    while (!consume(close)) {
      parseItem();
      if (!consume(",")) {
        expect(close);
        return;
      }
    }
  }

  llvm::StringRef parseString() {
    for (llvm::StringRef mark : {"'", "\""}) {
      if (!consume(mark))
        continue;
      llvm::StringRef text = rest.split(mark).first;
      rest = rest.drop_front(text.size());
      expect(mark);
      return text;
    }
    expected("a string");
  }

  llvm::StringRef parseDescr() {
    if (consume("["))
      fail("holds a structured array; save each field as its own array");
    return parseString();
  }

  bool parseBool() {
    if (consume("True"))
      return true;
    if (consume("False"))
      return false;
    expected("True or False");
  }

  Shape parseShape() {
    Shape shape;
    parseList("(", ")", [&] {
      if (rest.consumeInteger(10, shape.emplace_back()))
        expected("a size");
      consume("L"); // Python 2's long integers.
    });
    checkRank(shape.size());
    return shape;
  }

  llvm::StringRef rest;
};

} // namespace

/// NumPy's name for a type, without the byte order: "f4".
static std::string typeCodeOf(DType dtype) {
  auto code = [&](char kind) { return kind + std::to_string(bytesOf(dtype)); };
  switch (kindOf(dtype)) {
  case DTypeKind::Bool:
    return code('b');
  case DTypeKind::Signed:
    return code('i');
  case DTypeKind::Unsigned:
    return code('u');
  case DTypeKind::Float:
    return code('f');
  }
  llvm_unreachable("every kind is handled");
}

static std::optional<DType> findDType(llvm::StringRef typeCode) {
  for (const DTypeInfo &info : dtypes)
    if (npyCanHold(info.dtype) && typeCodeOf(info.dtype) == typeCode)
      return info.dtype;
  return std::nullopt;
}

static UnreadableTensor describeUnreadable(llvm::StringRef name,
                                           llvm::StringRef typeCode) {
  auto describe = [&](llvm::StringRef what, bool mayHoldFloats = true) {
    return UnreadableTensor{
        name.str(),
        llvm::formatv("the NumPy type {0}, {1}", quote(typeCode), what),
        mayHoldFloats};
  };
  switch (typeCode.empty() ? '\0' : typeCode.front()) {
  case 'f':
  case 'c':
    return describe("a float type that Tally cannot read");
  case 'V':
    return describe("raw bytes, as NumPy saves bf16 and fp8; save it as "
                    ".safetensors, which keeps the type");
  case 'O':
    return describe("pickled Python objects");
  case 'S':
  case 'U':
    return describe("which is text", /*mayHoldFloats=*/false);
  case 'M':
  case 'm':
    return describe("which is dates or times", /*mayHoldFloats=*/false);
  default:
    return describe("which Tally does not know");
  }
}

static llvm::StringRef findHeader(llvm::StringRef contents) {
  auto require = [&](uint64_t size) {
    if (contents.size() < size)
      fail("is cut off within its header, after {0} bytes", contents.size());
  };
  require(headerSizeAt);
  unsigned version = contents.bytes_begin()[magic.size()];
  if (version < 1 || version > 3)
    fail("has .npy version {0}; Tally reads versions 1 to 3", version);
  size_t sizeBytes = version == 1 ? 2 : 4;
  size_t headerAt = headerSizeAt + sizeBytes;
  require(headerAt);
  uint64_t size = 0;
  std::memcpy(&size, contents.data() + headerSizeAt, sizeBytes);
  if (size > maxHeaderSize)
    fail("has a header of {0} bytes; the limit is {1}", size, maxHeaderSize);
  require(headerAt + size);
  return contents.substr(headerAt, size);
}

bool isNpy(llvm::StringRef contents) { return contents.starts_with(magic); }

TensorFile parseNpy(const Bytes &bytes, llvm::StringRef name) {
  llvm::StringRef headerText = findHeader(bytes.data);
  Header header = HeaderParser(headerText).parse();
  llvm::StringRef typeCode = header.descr.ltrim("<>|=");

  TensorFile file;
  std::optional<DType> dtype = findDType(typeCode);
  if (!dtype) {
    file.unreadable.push_back(describeUnreadable(name, typeCode));
    return file;
  }

  Bytes stored =
      bytes.slice(headerText.end() - bytes.data.begin(), bytes.data.size());
  uint64_t needed = byteSizeOf(*dtype, header.shape);
  std::string type = formatType(*dtype, header.shape);
  if (stored.data.size() < needed)
    fail("is cut off: {0} needs {1}, but the file has {2}", type,
         countOf(needed, "byte"), stored.data.size());
  // Saving twice to one open file does this; the rest must not go unseen.
  if (stored.data.size() > needed)
    fail("has {0} after its array, {1}",
         countOf(stored.data.size() - needed, "more byte"), type);
  file.tensors.push_back({name.str(), *dtype, header.shape, stored,
                          header.fortranOrder, header.descr.starts_with(">")});
  return file;
}

void writeNpy(llvm::raw_ostream &stream, const Tensor &tensor) {
  assert(npyCanHold(tensor.dtype) && !tensor.isColumnMajor &&
         !tensor.isBigEndian && tensor.shape.size() <= maxRank);
  std::string header = "{'descr': '";
  header += bytesOf(tensor.dtype) == 1 ? '|' : '<';
  header += typeCodeOf(tensor.dtype) + "', 'fortran_order': False, 'shape': (";
  for (uint64_t extent : tensor.shape)
    header += std::to_string(extent) + ", ";
  header += ")}";

  // With its final newline, the header ends at a multiple of 64 bytes.
  constexpr size_t headerAt = headerSizeAt + sizeof(uint16_t);
  size_t size = llvm::alignTo(headerAt + header.size() + 1, 64) - headerAt;
  header.resize(size - 1, ' ');
  stream << magic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(stream, size,
                                         llvm::endianness::little);
  stream << header << '\n' << tensor.bytes.data;
}

} // namespace tally::formats
