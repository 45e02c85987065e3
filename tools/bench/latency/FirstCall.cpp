#include "runtime/Device.h"
#include "tools/bench/latency/Probes.h"
#include "tools/bench/tasks/Tasks.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace tally::bench {

static constexpr int samples = 7;

// The new process. It prints seconds, or fails with a message.

static Buffer upload(const Data &data, Stream &stream) {
  std::vector<std::byte> period = pack(data.dtype, data.period);
  size_t bytes = data.count * bytesOf(data.dtype);
  Buffer buffer = stream.device().allocate(bytes);
  for (size_t done = 0; done < bytes; done += period.size())
    stream.upload(buffer.get() + done, period.data(),
                  std::min(period.size(), bytes - done));
  return buffer;
}

static std::vector<Number> valuesOf(const std::vector<Scalar> &scalars) {
  std::vector<Number> values;
  values.reserve(scalars.size());
  for (auto [dtype, bits] : scalars)
    values.push_back(valueOf(dtype, bits));
  return values;
}

static void printSeconds(llvm::function_ref<void()> work) {
  llvm::outs() << llvm::formatv("{0:E6}\n", secondsOf(work));
}

void runFirstCall(const std::vector<std::string> &words) {
  const std::string &processor = words.at(0);
  const std::string &mode = words.at(1);
  const std::string &cacheFolder = words.at(2);
  // Tally's cache keeps the PTX, and the driver's the machine code.
  setenv("CUDA_CACHE_DISABLE", "0", /*overwrite=*/1);
  setenv("CUDA_CACHE_PATH", (cacheFolder + "-driver").c_str(), /*overwrite=*/1);
  setenv("TALLY_CACHE_DIR", cacheFolder.c_str(), /*overwrite=*/1);

  std::shared_ptr<Device> device = processor == "gpu" ? openCuda() : openCpu();
  Stream &stream = device->stream();
  Data data = randomData(firstCallWork.dtype, firstCallWork.count, /*seed=*/1);
  addFaults(data);
  Buffer buffer = upload(data, stream);
  std::shared_ptr<Task> task = flatTask(firstCallWork);
  Call call = task->call(*device, {.a = buffer.get()});

  if (mode == "parts") {
    Variant variant;
    printSeconds([&] {
      variant.code = task->kernel().emit(stream, call, Format::Assembly);
    });
    std::unique_ptr<Module> module;
    printSeconds([&] { module = DeviceImpl::of(*device).load(variant); });
    return;
  }
  // Kept until the time is taken, since dropping it unloads its code.
  std::optional<Kernel> kernel;
  std::vector<Scalar> results;
  printSeconds(
      [&] { results = kernel.emplace(task->kernel()).fetch(stream, call); });
  std::string mistake =
      compare(valuesOf(results), expectedScalars(firstCallWork.op, data));
  if (!mistake.empty())
    throw Error("the first call " + mistake);
}

// The process that starts it.

namespace {

/// Starts processes that share a cache folder, which is empty at first.
class Starter {
public:
  explicit Starter(Processor processor) : processor(processor) {
    llvm::SmallString<128> path;
    if (auto error = llvm::sys::fs::createUniqueDirectory("tally-bench", path))
      throw Error("cannot make a temporary folder: " + error.message());
    folder = path.str();
  }
  Starter(const Starter &) = delete;
  Starter &operator=(const Starter &) = delete;
  ~Starter() { std::ignore = llvm::sys::fs::remove_directories(folder); }

  /// The times that the process prints.
  std::vector<double> start(const char *mode) const {
    std::string output = folder + "/output";
    std::filesystem::remove(output);
    int status = llvm::sys::ExecuteAndWait(
        "/proc/self/exe",
        {"tally-bench", firstCallOption,
         processor == Processor::Gpu ? "gpu" : "cpu", mode, cache()},
        /*Env=*/std::nullopt, {std::nullopt, output, std::nullopt});
    if (status != 0)
      throw Error("the new process ended with status " +
                  std::to_string(status));
    std::ifstream text(output);
    return {std::istream_iterator<double>(text), {}};
  }

  bool hasCache() const {
    return std::filesystem::exists(cache()) &&
           !std::filesystem::is_empty(cache());
  }

private:
  std::string cache() const { return folder + "/cache"; }

  Processor processor;
  std::string folder;
};

} // namespace

void timeColdStart(const Job &job, Platform &, Outcome &outcome) {
  std::vector<double> seconds(samples);
  for (double &sample : seconds)
    sample = Starter(job.row.processor).start("call").at(0);
  outcome.seconds = median(seconds);
  if (job.row.processor == Processor::Gpu) {
    std::vector<double> parts = Starter(Processor::Gpu).start("parts");
    outcome.parts = {{"Tally's compile", parts.at(0)},
                     {"the driver's", parts.at(1)}};
  }
}

void timeDiskStart(const Job &job, Platform &, Outcome &outcome) {
  Starter starter(job.row.processor);
  starter.start("call");
  if (!starter.hasCache())
    throw Error("the first process left nothing in the disk cache");
  std::vector<double> seconds(samples);
  for (double &sample : seconds)
    sample = starter.start("call").at(0);
  outcome.seconds = median(seconds);
}

} // namespace tally::bench
