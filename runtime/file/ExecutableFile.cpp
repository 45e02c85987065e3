#include "runtime/file/ExecutableFile.h"

#include "runtime/file/Schema.h"
#include "runtime/file/Validate.h"
#include "tally/Error.h"

#include <algorithm>
#include <limits>
#include <zlib.h>

using namespace tally;

/// A transfer in text mode changes these bytes.
static constexpr std::string_view magic = "\x89TALLY\r\n";
static constexpr size_t versionBytes = 4, sizeBytes = 8, checksumBytes = 4;
static constexpr size_t headerBytes = magic.size() + versionBytes + sizeBytes;

namespace {

class Writer {
public:
  void operator()(const auto &...values) { (write(values), ...); }

  std::string bytes;

private:
  template <typename T>
  void write(const T &value) {
    if constexpr (std::is_enum_v<T>)
      writeNumber(schema::tagOf(value));
    else if constexpr (std::is_integral_v<T>)
      writeNumber(static_cast<uint64_t>(value));
    else
      schema::visitFields(value, *this);
  }

  void write(const std::string &text) {
    writeNumber(text.size());
    bytes += text;
  }

  template <typename T>
  void write(const std::vector<T> &items) {
    writeNumber(items.size());
    for (const T &item : items)
      write(item);
  }

  template <typename T>
  void write(const std::optional<T> &item) {
    write(item.has_value());
    if (item)
      write(*item);
  }

  void writeNumber(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
  }
};

class Reader {
public:
  explicit Reader(std::string_view bytes) : rest(bytes) {}

  void operator()(auto &...values) { (read(values), ...); }

  bool isAtEnd() const { return rest.empty(); }

private:
  template <typename T>
  void read(T &value) {
    if constexpr (std::is_enum_v<T>)
      value = readEnumerator<T>();
    else if constexpr (std::is_same_v<T, int64_t>)
      value = static_cast<T>(readNumber());
    else if constexpr (std::is_integral_v<T>)
      value = static_cast<T>(readNumber(std::numeric_limits<T>::max()));
    else
      schema::visitFields(value, *this);
  }

  void read(std::string &text) { text = take(readNumber()); }

  /// Items are added as they are read, so that a count reserves no memory.
  template <typename T>
  void read(std::vector<T> &items) {
    for (uint64_t left = readNumber(); left != 0; --left)
      read(items.emplace_back());
  }

  template <typename T>
  void read(std::optional<T> &item) {
    if (readNumber(1))
      read(item.emplace());
  }

  template <typename Enum>
  Enum readEnumerator() {
    static_assert(sizeof(Enum) == 1);
    uint64_t tag = readNumber();
    for (unsigned value = 0; tag != schema::noTag && value < 256; ++value)
      if (schema::tagOf(static_cast<Enum>(value)) == tag)
        return static_cast<Enum>(value);
    throw Error("the tag " + std::to_string(tag) + " has no meaning");
  }

  uint64_t readNumber(uint64_t most = std::numeric_limits<uint64_t>::max()) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      auto byte = static_cast<uint8_t>(take(1).front());
      uint64_t bits = byte & 0x7F;
      number |= bits << shift;
      if (bits << shift >> shift != bits || number > most ||
          (byte == 0 && shift != 0))
        break;
      if (byte < 0x80)
        return number;
    }
    throw Error("a number is too large or has padding");
  }

  std::string_view take(uint64_t count) {
    if (count > rest.size())
      throw Error("a record runs past the end");
    std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  std::string_view rest;
};

} // namespace

static std::string toLittleEndian(uint64_t number, size_t count) {
  std::string bytes;
  for (; bytes.size() < count; number >>= 8)
    bytes += static_cast<char>(number);
  return bytes;
}

static uint64_t fromLittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    number |= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  return number;
}

static std::string checksumOf(std::string_view bytes) {
  return toLittleEndian(
      crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size()),
      checksumBytes);
}

std::string tally::encodeExecutableFile(const ExecutableFile &file) {
  Writer body;
  body(file);
  std::string bytes =
      std::string(magic) + toLittleEndian(executableFileVersion, versionBytes) +
      toLittleEndian(headerBytes + body.bytes.size() + checksumBytes,
                     sizeBytes) +
      body.bytes;
  return bytes + checksumOf(bytes);
}

std::string tally::encodeForm(const RowForm &form) {
  Writer writer;
  writer(form);
  return writer.bytes;
}

bool tally::isExecutableFile(std::string_view bytes) {
  return bytes.starts_with(magic);
}

/// Checks what surrounds the body, which is the same in every version.
static std::string_view getBody(std::string_view bytes) {
  if (bytes.empty())
    throw Error("is empty");
  if (!isExecutableFile(bytes) && !magic.starts_with(bytes))
    throw Error("is not a Tally executable; `tally compile --emit executable` "
                "writes one");
  if (bytes.size() < headerBytes + checksumBytes)
    throw Error("is cut short, within its header");

  uint64_t size =
      fromLittleEndian(bytes.substr(headerBytes - sizeBytes, sizeBytes));
  if (bytes.size() != size)
    throw Error((bytes.size() < size ? "is cut short: it has "
                                     : "is damaged: it has ") +
                std::to_string(bytes.size()) + " bytes, but its header says " +
                std::to_string(size));
  std::string_view checked = bytes.substr(0, size - checksumBytes);
  if (!bytes.ends_with(checksumOf(checked)))
    throw Error("is damaged: its checksum is wrong");

  uint64_t version = fromLittleEndian(bytes.substr(magic.size(), versionBytes));
  if (version == 0 || version > executableFileVersion)
    throw Error("has format version " + std::to_string(version) +
                ", but Tally " TALLY_VERSION " reads versions 1 to " +
                std::to_string(executableFileVersion));
  return checked.substr(headerBytes);
}

ExecutableFile tally::decodeExecutableFile(std::string_view bytes) {
  Reader reader(getBody(bytes));
  try {
    ExecutableFile file;
    reader(file);
    if (!reader.isAtEnd())
      throw Error("bytes follow the last kernel");
    validate(file);
    return file;
  } catch (const Error &error) {
    throw Error(std::string("is damaged: ") + error.what());
  }
}

DType tally::elementTypeOf(const Signature &signature) {
  return std::ranges::find_if(signature.arguments, &Parameter::isTensor)->dtype;
}

std::string tally::describeKernel(const Signature &signature) {
  return signature.name + " (" + std::string(nameOf(elementTypeOf(signature))) +
         ")";
}
