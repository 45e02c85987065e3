#include "runtime/cuda/CudaDevice.h"

#include "tally/Error.h"

namespace tally::cuda {

static constexpr int oldestArchitecture = 75;
static constexpr int oldestWithDependentLaunch = 90;

MemoryKind findMemoryKind(const Driver &driver, const void *address) {
  MemoryKind kind;
  unsigned isManaged = 0;
  std::array attributes = {PointerAttribute::MemoryType,
                           PointerAttribute::IsManaged,
                           PointerAttribute::DeviceOrdinal};
  std::array<void *, 3> values = {&kind.type, &isManaged, &kind.ordinal};
  Result result = driver.pointerGetAttributes(
      attributes.size(), attributes.data(), values.data(),
      reinterpret_cast<Address>(address));
  // A driver that nobody has started has allocated nothing.
  if (result == Result::NotInitialized)
    return {};
  driver.check(result, "ask the GPU driver about an address");
  kind.isManaged = isManaged != 0;
  return kind;
}

static int findDevice(const Driver &driver, unsigned ordinal) {
  int count = 0;
  if (Result started = driver.init(0); started != Result::NoDevice) {
    driver.check(started, "use a GPU: the NVIDIA driver did not start");
    driver.check(driver.deviceGetCount(&count), "count the GPUs");
  }
  if (count == 0)
    throw Error("cannot use a GPU: the NVIDIA driver finds none");
  if (ordinal >= static_cast<unsigned>(count))
    throw Error("cannot use GPU " + std::to_string(ordinal) +
                ": the NVIDIA driver finds " + std::to_string(count) +
                ", numbered from 0");
  int device = 0;
  driver.check(driver.deviceGet(&device, ordinal), "open the GPU");
  return device;
}

std::shared_ptr<CudaDevice> CudaDevice::open(const Driver &driver,
                                             unsigned ordinal) {
  int device = findDevice(driver, ordinal);

  std::array<char, 256> name = {};
  driver.check(driver.deviceGetName(name.data(), name.size() - 1, device),
               "read the GPU's name");
  auto read = [&](DeviceAttribute attribute) {
    int value = 0;
    driver.check(driver.deviceGetAttribute(&value, attribute, device),
                 "read the GPU's compute capability");
    return value;
  };
  int number = 10 * read(DeviceAttribute::Major) + read(DeviceAttribute::Minor);
  if (number < oldestArchitecture)
    throw Error("cannot use the GPU: " + std::string(name.data()) + " is sm_" +
                std::to_string(number) + ", and Tally needs sm_" +
                std::to_string(oldestArchitecture) + " or later");
  return std::make_shared<CudaDevice>(driver, ordinal, device, name.data(),
                                      number);
}

CudaDevice::CudaDevice(const Driver &driver, unsigned ordinal, int device,
                       std::string name, int capability)
    : ordinal(ordinal), name(std::move(name)),
      architecture("sm_" + std::to_string(capability)),
      resources(driver, device, capability >= oldestWithDependentLaunch) {
  // Errors must tell two GPUs of one model apart.
  if (ordinal != 0)
    this->name += ", GPU " + std::to_string(ordinal);
}

Buffer CudaDevice::allocate(size_t bytes) {
  return {reinterpret_cast<std::byte *>(resources.memory.allocate(bytes)),
          [this](std::byte *memory) {
            context().free(reinterpret_cast<Address>(memory), Space::Device);
          }};
}

std::unique_ptr<Stream> CudaDevice::createStream() {
  return std::make_unique<OwnedStream>(*this, resources, queues);
}

Stream &CudaDevice::stream(void *nativeHandle) {
  auto *handle = static_cast<CUstream_st *>(nativeHandle);
  return streams[reinterpret_cast<uintptr_t>(handle) % streams.size()]
      .findOrAdd(
          [&](const CudaStream &stream) {
            return stream.nativeHandle() == handle;
          },
          [&] { return CudaStream(*this, resources, queues, handle); });
}

static void checkLaunches(const Plan &plan) {
  for (const Launch &launch : plan.launches)
    if (launch.arguments.size() > mostLaunchArguments)
      throw Error("cannot launch a kernel with " +
                  std::to_string(launch.arguments.size()) +
                  " addresses, sizes and strides: the limit is " +
                  std::to_string(mostLaunchArguments));
}

std::unique_ptr<Module> CudaDevice::load(const Variant &variant) {
  checkLaunches(variant.whole);
  if (const std::optional<PiecePlans> &pieces = variant.pieces)
    for (const Plan *plan : {&pieces->subtree, &pieces->merge, &pieces->finish})
      checkLaunches(*plan);
  return std::make_unique<CudaModule>(resources.loader, variant);
}

/// The driver's compiler is slow to start. The tag keeps the driver's cache
/// from answering for it, and the real load reports any error.
std::future<void> CudaDevice::expectLoad(size_t tag) {
  if (hasExpectedLoad.test_and_set())
    return {};
  return std::async([this, tag] {
    Variant nothing;
    nothing.code =
        ".version 6.3\n.target sm_75\n.address_size 64\n.entry nothing" +
        std::to_string(tag) + "() { ret; }\n";
    resources.loader.load(nothing);
  });
}

// The GPU's own memory comes in larger pages than pinned memory does. A large
// page goes by its last address, and a small one by the last but one.
static uint64_t largePageOf(const void *address) {
  return reinterpret_cast<uintptr_t>(address) | ((1U << 21) - 1);
}
static uint64_t smallPageOf(const void *address) {
  return (reinterpret_cast<uintptr_t>(address) | ((1U << 12) - 1)) - 1;
}

std::atomic<uint64_t> &CudaDevice::entryOf(uint64_t page) const {
  constexpr uint64_t goldenRatio = 0x9E37'79B9'7F4A'7C15;
  return reachablePages[((page >> 12) * goldenRatio >> 51) %
                        reachablePages.size()];
}

std::optional<std::string>
CudaDevice::describeForeignMemory(const void *address) const {
  auto isKnown = [&](uint64_t page) { return entryOf(page) == page; };
  if (isKnown(largePageOf(address)) || isKnown(smallPageOf(address)))
    return std::nullopt;
  return askAbout(address);
}

[[gnu::noinline]] std::optional<std::string>
CudaDevice::askAbout(const void *address) const {
  Context::Scope scope(context());
  MemoryKind kind = findMemoryKind(context().driver, address);
  if (kind.type == MemoryType::Pageable)
    return "pageable host memory";
  bool isDeviceMemory = kind.type == MemoryType::Device && !kind.isManaged;
  if (isDeviceMemory && std::cmp_not_equal(kind.ordinal, ordinal))
    return "the memory of GPU " + std::to_string(kind.ordinal);
  uint64_t page = isDeviceMemory ? largePageOf(address) : smallPageOf(address);
  entryOf(page) = page;
  return std::nullopt;
}

} // namespace tally::cuda
