// Executable files, which cache entries are too, and partial states. Their
// sizes and checksums are set right, since no mutation would get past them.

#include "runtime/file/ExecutableFile.h"
#include "runtime/file/FormText.h"
#include "tally/Tally.h"
#include "test/fuzz/Fuzzer.h"

#include <array>
#include <cstring>
#include <zlib.h>

using namespace tally;
using namespace tally::fuzz;

/// Writes the size at `sizeAt`, and a checksum of this type at the end.
template <typename Checksum>
static std::string seal(std::string bytes, size_t sizeAt) {
  uint64_t size = bytes.size();
  if (size < sizeAt + sizeof(size) + sizeof(Checksum))
    return bytes;
  std::memcpy(&bytes[sizeAt], &size, sizeof(size));
  size -= sizeof(Checksum);
  auto checksum = static_cast<Checksum>(
      crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()), size));
  std::memcpy(&bytes[size], &checksum, sizeof(checksum));
  return bytes;
}

static bool readExecutable(const std::string &bytes) {
  ExecutableFile file;
  if (!accepts([&] { file = decodeExecutableFile(bytes); }))
    return false;
  std::string written = encodeExecutableFile(file);
  require(encodeExecutableFile(decodeExecutableFile(written)) == written,
          "what is written reads back");
  for (const Executable &executable : file.executables)
    for (const Variant &variant : executable.variants)
      parseForm(formatForm(variant.form));
  // The code itself is trusted, as a shared library's is, so none is loaded.
  KernelFile loaded = KernelFile::fromBytes(std::as_bytes(std::span(bytes)));
  for (const Kernel &kernel : loaded.kernels())
    accepts([&] { kernel.emit("sm_90", Format::Assembly); });
  return true;
}

namespace {

/// The sum of elements 3 to 19 of a row of 5000. Partials are merged into it.
struct Sum {
  std::shared_ptr<Device> device = openCpu(1);
  std::unique_ptr<Stream> stream = device->createStream();
  std::array<float, 17> elements = {};
  CutCall call{
      Kernel::fromLibrary("sum", DType::F32),
      *stream,
      {.arguments = {View{device.get(), elements.data(), DType::F32, {17}}},
       .results = {}},
      {{.first = 3, .length = 5000}}};
  Partial own = call.reduce();
};

} // namespace

static bool readPartial(std::string bytes) {
  static Sum &sum = *new Sum;
  // The kernel's fingerprint, which a seed cannot know.
  constexpr size_t fingerprintAt = 24;
  if (bytes.size() >= fingerprintAt + sizeof(uint64_t))
    std::memcpy(&bytes[fingerprintAt], &sum.own[fingerprintAt],
                sizeof(uint64_t));
  bytes = seal<uint64_t>(bytes, 16);
  auto view = std::as_bytes(std::span(bytes));
  std::array partials = {Partial(view.begin(), view.end()), sum.own};
  Partial merged;
  if (!accepts([&] { merged = sum.call.merge(partials); }))
    return false;
  require(sum.call.merge({&merged, 1}) == merged, "what is written reads back");
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string bytes(asText(data, size));
  if (bytes.starts_with("\x89TALP")) {
    wasAccepted = readPartial(bytes);
  } else {
    accepts([&] { decodeExecutableFile(bytes); });
    wasAccepted = readExecutable(seal<uint32_t>(bytes, 12));
  }
  return 0;
}
