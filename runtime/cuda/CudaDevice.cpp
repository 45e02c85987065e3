#include "runtime/cuda/CudaDevice.h"

#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/CudaStream.h"
#include "tally/Error.h"

#include <array>

namespace tally::cuda {
namespace {

constexpr int oldestArchitecture = 75;

class CudaDevice final : public Device {
public:
  CudaDevice(const Driver &driver, int device, std::string name,
             std::string architecture)
      : name(std::move(name)), architecture(std::move(architecture)),
        context(driver, device), pool(context) {}

  std::string description() const override { return name; }
  const std::string &target() const override { return architecture; }
  bool isHost() const override { return false; }

  Buffer allocate(size_t bytes) override {
    return {reinterpret_cast<std::byte *>(context.allocate(bytes)),
            [this](std::byte *memory) {
              context.free(reinterpret_cast<Address>(memory));
            }};
  }

  std::unique_ptr<Stream> createStream() override {
    return std::make_unique<CudaStream>(*this, context, pool);
  }

  std::unique_ptr<Module> load(const Variant &variant) override {
    return std::make_unique<CudaModule>(context, variant);
  }

private:
  std::string name;
  std::string architecture;
  Context context;
  ScratchPool pool;
};

int findDevice(const Driver &driver, unsigned ordinal) {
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

} // namespace

std::shared_ptr<Device> openDevice(const Driver &driver, unsigned ordinal) {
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
  std::string architecture = "sm_" + std::to_string(number);
  if (number < oldestArchitecture)
    throw Error("cannot use the GPU: " + std::string(name.data()) + " is " +
                architecture + ", and Tally needs sm_" +
                std::to_string(oldestArchitecture) + " or later");
  return std::make_shared<CudaDevice>(driver, device, name.data(),
                                      std::move(architecture));
}

} // namespace tally::cuda

std::shared_ptr<tally::Device> tally::openCuda(unsigned ordinal) {
  return cuda::openDevice(cuda::Driver::load("libcuda.so.1"), ordinal);
}
