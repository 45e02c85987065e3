// Real kernels on real streams. With no GPU its tests are skipped, or fail if
// the environment has TALLY_REQUIRE_GPU=1.

#include "runtime/cuda/CudaDevice.h"
#include "tally/Kernel.h"
#include "test/unit/Support.h"

#include <cmath>
#include <numeric>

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

  template <typename T>
  Buffer place(const std::vector<T> &values) {
    Buffer buffer = device->allocate(values.size() * sizeof(T));
    stream->upload(buffer.get(), values.data(), values.size() * sizeof(T));
    return buffer;
  }
  template <typename T>
  std::vector<T> read(const Buffer &buffer, size_t count) {
    std::vector<T> values(count);
    stream->download(values.data(), buffer.get(), count * sizeof(T));
    return values;
  }

  static std::vector<int32_t> countTo(size_t count) {
    std::vector<int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  /// Queues the sum of a list that `seed` picks from `countTo(4000)`, and
  /// returns what that sum is.
  int64_t sumList(Stream &on, const Buffer &numbers, uint64_t seed,
                  void *total) const {
    List list;
    int64_t expected = 0;
    for (uint64_t member = 0; member < 20 + seed % 30; ++member) {
      uint64_t first = 4 * ((seed + 31 * member) % 500);
      uint64_t length = seed * member % 1500;
      list.push_back({nullptr,
                      numbers.get() + first * sizeof(int32_t),
                      DType::I32,
                      {length}});
      expected += length * (2 * first + length - 1) / 2;
    }
    sum.launch(on, {{list}, {View{nullptr, total, DType::I64, {}}}});
    return expected;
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

TEST_P(Streams, TheDefaultStreamFetchesResults) {
  Stream &byDefault = device->stream();
  std::vector<int32_t> row(5000, -3);
  Buffer x = place(row);
  std::vector<Scalar> results =
      sum.fetch(byDefault, {{View{nullptr, x.get(), DType::I32, {5000}}}, {}});
  ASSERT_EQ(results.size(), 1u);
  EXPECT_EQ(results[0].dtype, DType::I64);
  EXPECT_EQ(static_cast<int64_t>(results[0].bits), -15000);
}

TEST_P(Streams, AFlagCarriesOverAsAFloat) {
  Kernel hasNaN = Kernel::fromLibrary("has_nan", DType::F32);
  Buffer x = place<float>({1, NAN}), flag = place<float>({0});
  View carried{nullptr, flag.get(), DType::F32, {}};
  for (auto [length, found] : {std::pair(1U, 0.F), {2, 1}, {1, 1}}) {
    hasNaN.launch(
        *stream,
        {{View{nullptr, x.get(), DType::F32, {length}}, carried}, {carried}});
    EXPECT_EQ(read<float>(flag, 1)[0], found);
  }
}

TEST_P(Streams, ListsChangeTheirAddressesBackToBackOnTwoStreams) {
  Buffer numbers = place(countTo(4000));
  onThreads(2, [&](unsigned thread) {
    constexpr uint64_t calls = 500;
    std::unique_ptr<Stream> own = device->createStream();
    Buffer totals = device->allocate(calls * sizeof(int64_t));
    std::vector<int64_t> expected, actual(calls);
    for (uint64_t i = 0; i < calls; ++i)
      expected.push_back(sumList(*own, numbers, i + thread * calls,
                                 totals.get() + i * sizeof(int64_t)));
    own->download(actual.data(), totals.get(), calls * sizeof(int64_t));
    EXPECT_EQ(actual, expected);
  });
}

/// Calls the driver as a user would, in the primary context.
template <typename... Arguments>
void callDriver(const char *symbol, Arguments... arguments) {
  static void *library = dlopen("libcuda.so.1", RTLD_NOW);
  const cuda::Context &context =
      static_cast<cuda::CudaDevice &>(*openCuda()).context();
  cuda::Context::Scope scope(context);
  auto function =
      reinterpret_cast<cuda::Result (*)(Arguments...)>(dlsym(library, symbol));
  ASSERT_NE(function, nullptr) << symbol;
  cuda::Result result = function(arguments...);
  EXPECT_EQ(result, cuda::Result::Success)
      << symbol << ": " << context.driver.describe(result);
}

/// An executable CUDA graph of what `record` queues on a stream.
class Graph {
public:
  Graph(Stream &stream, const std::function<void()> &record) {
    callDriver("cuStreamBeginCapture_v2", stream.nativeHandle(),
               cuda::CaptureMode::Global);
    record();
    CUgraph_st *graph = nullptr;
    callDriver("cuStreamEndCapture", stream.nativeHandle(), &graph);
    callDriver("cuGraphInstantiateWithFlags", &executable, graph, 0ull);
    callDriver("cuGraphDestroy", graph);
  }
  ~Graph() { callDriver("cuGraphExecDestroy", executable); }

  void replay(Stream &stream) const {
    callDriver("cuGraphLaunch", executable, stream.nativeHandle());
  }

private:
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

TEST_P(GpuStreams, AGraphKeepsItsListsAndItsCode) {
  Buffer numbers = place(countTo(4000)), totals = place<int64_t>({0, 0, 0});
  std::vector<int64_t> expected(3);
  auto queue = [&](size_t slot, uint64_t seed) {
    expected[slot] =
        sumList(*stream, numbers, seed, totals.get() + slot * sizeof(int64_t));
  };
  Graph graph(*stream, [&] {
    queue(0, 7);
    queue(1, 8);
  });
  sum = Kernel::fromLibrary("sum", DType::I32);
  for (int replay = 0; replay < 200; ++replay) {
    stream->upload(totals.get(), std::vector<int64_t>(2).data(), 16);
    queue(2, replay);
    graph.replay(*stream);
    ASSERT_EQ(read<int64_t>(totals, 3), expected);
  }
}

TEST_P(GpuStreams, WrongOffsetsAreReportedByTheNextWait) {
  Buffer numbers = place(countTo(10)), totals = place<int64_t>({0, 0});
  Buffer offsets = place<int64_t>({0, 4, 1000000});
  Call call = {{View{nullptr, numbers.get(), DType::I32, {10}}},
               {View{nullptr, totals.get(), DType::I64, {2}}},
               Segments{{nullptr, offsets.get(), DType::I64, {3}}}};
  Graph graph(*stream, [&] { sum.launch(*stream, call); });
  for (bool isReplayed : {false, true, true}) {
    isReplayed ? graph.replay(*stream) : sum.launch(*stream, call);
    EXPECT_ERROR(stream->synchronize(), "had offsets that fall");
    EXPECT_EQ(read<int64_t>(totals, 2), (std::vector<int64_t>{6, 39}));
  }
  stream->upload(offsets.get(), std::vector<int64_t>{1, 3, 5}.data(), 24);
  graph.replay(*stream);
  EXPECT_EQ(read<int64_t>(totals, 2), (std::vector<int64_t>{3, 7}));
}

TEST_P(GpuStreams, UsersDestroyTheirStreamsWithWorkQueued) {
  std::vector<Accumulator> accumulators;
  accumulators.reserve(2 * cuda::Queues::mostQueues);
  while (accumulators.size() < accumulators.capacity())
    accumulators.emplace_back(sum, *stream, accumulators.size() + 1);
  for (const Accumulator &accumulator : accumulators) {
    void *handle = nullptr;
    callDriver("cuStreamCreate", &handle, cuda::streamNonBlocking);
    accumulator.add(cudaStream(handle), 2);
    callDriver("cuStreamDestroy_v2", handle);
  }
  callDriver("cuCtxSynchronize");
  for (const Accumulator &accumulator : accumulators)
    ASSERT_EQ(accumulator.rowsAdded(*stream), 2);
}

TEST_P(GpuStreams, DefaultStreamsWorkFromManyThreads) {
  onThreads(6, [&](unsigned thread) {
    Stream &byDefault =
        cudaStream(reinterpret_cast<void *>(uintptr_t{thread % 3}));
    EXPECT_EQ(&byDefault.device(), device.get());
    Accumulator own(sum, byDefault, thread + 1);
    own.add(byDefault, 100);
    EXPECT_EQ(own.rowsAdded(byDefault), 100);
  });
}

TEST_P(GpuStreams, TakePinnedAndManagedMemoryButNotPageable) {
  constexpr unsigned attachGlobal = 1;
  int32_t *pinned = nullptr, pageable = 1;
  int64_t *managed = nullptr;
  callDriver("cuMemHostAlloc", &pinned, sizeof(*pinned), 0U);
  callDriver("cuMemAllocManaged", &managed, sizeof(*managed), attachGlobal);
  *pinned = 42;
  Call call = {{View{nullptr, pinned, DType::I32, {1}}},
               {View{nullptr, managed, DType::I64, {}}}};
  sum.launch(*stream, call);
  stream->synchronize();
  EXPECT_EQ(*managed, 42);
  std::get<View>(call.arguments[0]).data = &pageable;
  EXPECT_ERROR(sum.launch(*stream, call), "'x' is in pageable host memory");

  EXPECT_EQ(cudaDeviceOf(device->allocate(1).get()), device);
  EXPECT_EQ(cudaDeviceOf(managed), device);
  EXPECT_EQ(cudaDeviceOf(pinned), nullptr);
  EXPECT_EQ(cudaDeviceOf(&pageable), nullptr);
  callDriver("cuMemFreeHost", pinned);
  callDriver("cuMemFree_v2", managed);
}

TEST_P(GpuStreams, AUsersCaptureMayAllocateItsOperands) {
  Buffer total = place<int64_t>({0});
  void *handle = stream->nativeHandle();
  Graph graph(*stream, [&] {
    void *x = nullptr;
    callDriver("cuMemAllocAsync", &x, size_t{400}, handle);
    callDriver("cuMemsetD32Async", x, 3U, size_t{100}, handle);
    EXPECT_NO_THROW(sum.launch(cudaStream(handle),
                               {{View{nullptr, x, DType::I32, {100}}},
                                {View{nullptr, total.get(), DType::I64, {}}}}));
    callDriver("cuMemFreeAsync", x, handle);
  });
  graph.replay(*stream);
  EXPECT_EQ(read<int64_t>(total, 1)[0], 300);
}

TEST_P(GpuStreams, AKernelMayBeDroppedUnderItsWork) {
  Accumulator accumulator(sum, *stream, 1);
  for (int round = 0; round < 3; ++round) {
    accumulator.add(*stream, 200);
    sum = Kernel::fromLibrary("sum", DType::I32);
  }
  EXPECT_EQ(accumulator.rowsAdded(*stream), 600);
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
  EXPECT_ERROR(DeviceImpl::of(*device).load(variant), "CUDA_ERROR_INVALID_PTX");
  EXPECT_ERROR(DeviceImpl::of(*device).load(variant), "nowhere");
}

std::string deviceName(const testing::TestParamInfo<std::string> &info) {
  return info.param;
}
INSTANTIATE_TEST_SUITE_P(, Streams, testing::Values("cpu", "cuda"), deviceName);
INSTANTIATE_TEST_SUITE_P(, GpuStreams, testing::Values("cuda"), deviceName);

} // namespace
} // namespace tally
