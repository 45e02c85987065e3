// Real kernels on real streams. With no GPU its tests are skipped, or fail if
// the environment has TALLY_REQUIRE_GPU=1.

#include "compiler/jit/Kernel.h"
#include "runtime/cuda/Context.h"
#include "test/unit/Support.h"

#include <dlfcn.h>

// NOLINTNEXTLINE(readability-identifier-naming): the driver's own name.
struct CUgraphExec_st;

namespace tally {
namespace {

/// Adds a row to a total that stays on the device. Every call depends on the
/// last and uses scratch, so any mix-up between launches spoils the total.
class Accumulator {
public:
  Accumulator(const Kernel &sum, Stream &stream, int32_t element)
      : sum(sum), device(stream.device()), element(element),
        row(device.allocate(length * sizeof(element))),
        total(device.allocate(sizeof(int64_t))) {
    std::vector<int32_t> elements(length, element);
    stream.upload(row.get(), elements.data(), length * sizeof(element));
    int64_t zero = 0;
    stream.upload(total.get(), &zero, sizeof(zero));
  }

  void add(Stream &stream, int times = 1) const {
    View carried{&device, total.get(), DType::I64, {}};
    Call call{{View{&device, row.get(), DType::I32, {length}}, carried},
              {carried}};
    for (int i = 0; i < times; ++i)
      sum.launch(stream, call);
  }

  /// How many rows the total holds.
  double rowsAdded(Stream &stream) const {
    int64_t value = 0;
    stream.download(&value, total.get(), sizeof(value));
    return static_cast<double>(value) / element / length;
  }

private:
  static constexpr uint64_t length = 1 << 20;

  const Kernel &sum;
  Device &device;
  int32_t element;
  Buffer row;
  Buffer total;
};

class Streams : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    try {
      device = GetParam() == "cpu" ? openCpu(3) : openCuda();
    } catch (const Error &error) {
      const char *required = std::getenv("TALLY_REQUIRE_GPU");
      if (required && std::string(required) == "1")
        FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
    stream = device->createStream();
  }

  std::shared_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  Kernel sum = Kernel::fromLibrary("sum", DType::I32);
};

TEST_P(Streams, BuffersAreAlignedEvenWhenEmpty) {
  for (size_t bytes : {0, 1, 1000}) {
    Buffer buffer = device->allocate(bytes);
    EXPECT_NE(buffer, nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.get()) % 256, 0u);
  }
}

TEST_P(Streams, OneKernelRunsOnTwoStreamsAtOnce) {
  onThreads(2, [&](unsigned thread) {
    std::unique_ptr<Stream> own = device->createStream();
    Accumulator accumulator(sum, *own, thread ? 1000003 : 1);
    accumulator.add(*own, 300);
    EXPECT_EQ(accumulator.rowsAdded(*own), 300);
  });
}

TEST_P(Streams, ManyThreadsShareOneStream) {
  Accumulator shared(sum, *stream, 1000003);
  onThreads(8, [&](unsigned thread) {
    Accumulator own(sum, *stream, thread + 1);
    for (int i = 0; i < 50; ++i) {
      own.add(*stream);
      shared.add(*stream);
    }
    EXPECT_EQ(own.rowsAdded(*stream), 50);
  });
  EXPECT_EQ(shared.rowsAdded(*stream), 400);
}

/// An executable CUDA graph of what `record` queues on a stream.
class Graph {
public:
  Graph(Stream &stream, const std::function<void()> &record) {
    call("cuStreamBeginCapture_v2", stream.nativeHandle(),
         cuda::CaptureMode::Global);
    record();
    CUgraph_st *graph = nullptr;
    call("cuStreamEndCapture", stream.nativeHandle(), &graph);
    call("cuGraphInstantiateWithFlags", &executable, graph, 0ull);
    call("cuGraphDestroy", graph);
  }
  ~Graph() { call("cuGraphExecDestroy", executable); }

  void replay(Stream &stream) const {
    call("cuGraphLaunch", executable, stream.nativeHandle());
  }

private:
  template <typename... Arguments>
  void call(const char *symbol, Arguments... arguments) const {
    cuda::Context::Scope scope(context);
    auto function = reinterpret_cast<cuda::Result (*)(Arguments...)>(
        dlsym(library, symbol));
    ASSERT_NE(function, nullptr) << symbol;
    cuda::Result result = function(arguments...);
    EXPECT_EQ(result, cuda::Result::Success)
        << symbol << ": " << context.driver.describe(result);
  }

  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  cuda::Context context{cuda::Driver::load("libcuda.so.1"), 0};
  CUgraphExec_st *executable = nullptr;
};

class GpuStreams : public Streams {};

TEST_P(GpuStreams, AGraphReplaysBesideEagerLaunches) {
  std::unique_ptr<Stream> replayStream = device->createStream();
  // The first round compiles and allocates within the capture. Later ones may
  // get the scratch of a destroyed graph.
  for (int round = 0; round < 3; ++round) {
    Accumulator captured(sum, *stream, 1), eager(sum, *stream, 1000003);
    Graph graph(*stream, [&] { captured.add(*stream, 2); });
    for (int i = 0; i < 300; ++i) {
      graph.replay(*replayStream);
      eager.add(*stream);
    }
    EXPECT_EQ(captured.rowsAdded(*replayStream), 600);
    EXPECT_EQ(eager.rowsAdded(*stream), 300);
  }
}

TEST_P(GpuStreams, ACallWorksAfterMemoryRanOut) {
  Accumulator accumulator(sum, *stream, 1);
  {
    std::vector<Buffer> hoard;
    for (size_t bytes = size_t{1} << 40; bytes >= 1 << 20; bytes /= 2)
      EXPECT_ERROR(while (true) hoard.push_back(device->allocate(bytes)),
                   "bytes on the GPU: CUDA_ERROR_OUT_OF_MEMORY");
  }
  accumulator.add(*stream);
  EXPECT_EQ(accumulator.rowsAdded(*stream), 1);
}

TEST_P(GpuStreams, BadPtxGetsTheDriversLog) {
  Variant variant;
  variant.code = ".version 6.3\n.target sm_75\n.address_size 64\n"
                 ".visible .entry f() { bra nowhere; }\n";
  EXPECT_ERROR(device->load(variant), "CUDA_ERROR_INVALID_PTX");
  EXPECT_ERROR(device->load(variant), "nowhere");
}

std::string deviceName(const testing::TestParamInfo<std::string> &info) {
  return info.param;
}
INSTANTIATE_TEST_SUITE_P(, Streams, testing::Values("cpu", "cuda"), deviceName);
INSTANTIATE_TEST_SUITE_P(, GpuStreams, testing::Values("cuda"), deviceName);

} // namespace
} // namespace tally
