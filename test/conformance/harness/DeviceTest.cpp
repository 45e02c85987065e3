#include "test/conformance/harness/DeviceTest.h"
#include "tally/Error.h"
#include "test/conformance/harness/Tiles.h"

#include <cstdlib>
#include <map>

using namespace conformance;
using namespace tally;

namespace {

class FunctionTest : public testing::Test {
public:
  explicit FunctionTest(std::function<void()> body) : body(std::move(body)) {}
  void TestBody() override { body(); }

private:
  std::function<void()> body;
};

struct DeviceTest {
  std::string suite;
  std::string name;
  std::function<void(Stream &)> body;
  Tiles tiles;
};

} // namespace

static std::vector<DeviceTest> deviceTests;

static std::vector<void (*)()> &families() {
  static std::vector<void (*)()> all;
  return all;
}

TestFamily::TestFamily(void (*addTests)()) { families().push_back(addTests); }

void conformance::addTest(const std::string &suite, const std::string &name,
                          const std::function<void()> &body) {
  testing::RegisterTest(
      suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
      [body]() -> testing::Test * { return new FunctionTest(body); });
}

void conformance::addDeviceTest(const std::string &suite,
                                const std::string &name,
                                const std::function<void(Stream &)> &body,
                                Tiles tiles) {
  deviceTests.push_back({suite, name, body, tiles});
}

static void addTestsOn(const std::string &label, Stream &stream) {
  for (const DeviceTest &test : deviceTests)
    addTest(test.suite, test.name + "/" + label,
            [&test, &stream] { test.body(stream); });
}

static TileOptions machineFor(const std::string &suite) {
  // These have more elements, or more rows, than suit a small checked machine.
  if (suite == "Huge")
    return {
        .machine =
            "ipu<tiles = 12, workers = 6, memory = 638976, reserve = 4096>"};
  if (suite == "Scalar" || suite == "RowsLarge")
    return {.machine = "ipu-mk2"};
  if (suite == "Accuracy")
    return {.machine = "ipu-mk1"};
  return {.machine =
              "ipu<tiles = 3, workers = 6, memory = 40960, reserve = 4096>",
          .checking = true};
}

/// Tests share a machine, so that a kernel that they share compiles once.
static Stream &tileStreamFor(const std::string &suite) {
  static std::map<std::string, std::shared_ptr<Stream>> streams;
  TileOptions options = machineFor(suite);
  std::shared_ptr<Stream> &stream = streams[options.machine];
  if (!stream)
    stream = openTileStream(options);
  return *stream;
}

static void addTestsOnTiles() {
  for (const DeviceTest &test : deviceTests)
    if (test.tiles == Tiles::Included)
      addTest(test.suite, test.name + "/tile", [&test] {
        try {
          test.body(tileStreamFor(test.suite));
        } catch (const RightlyRefused &) {
          testing::Test::RecordProperty("refused", "true");
        }
      });
}

static void addTestsWithoutGpu(const std::string &reason) {
  const char *required = std::getenv("TALLY_REQUIRE_GPU");
  if (required && std::string_view(required) == "1") {
    for (const DeviceTest &test : deviceTests)
      addTest(test.suite, test.name + "/cuda", [reason] { FAIL() << reason; });
    return;
  }
  // One skip for each suite, where one for each test would bury the report.
  std::map<std::string, unsigned> counts;
  for (const DeviceTest &test : deviceTests)
    ++counts[test.suite];
  for (const auto &[suite, count] : counts)
    addTest(suite, "All/cuda", [reason, count] {
      GTEST_SKIP() << count << " tests need a GPU: " << reason;
    });
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  // Thousands of kernels that run once would push a user's own out of the
  // cache.
  setenv("TALLY_CACHE_DIR", "", /*replace=*/0);
  for (auto addTests : families())
    addTests();

  std::shared_ptr<Device> cpu = openCpu(), gpu;
  std::unique_ptr<Stream> cpuStream = cpu->createStream(), gpuStream;
  addTestsOn("cpu", *cpuStream);
  addTestsOnTiles();
  try {
    gpu = openCuda();
  } catch (const Error &error) {
    addTestsWithoutGpu(error.what());
  }
  if (gpu) {
    gpuStream = gpu->createStream();
    addTestsOn("cuda", *gpuStream);
  }
  return RUN_ALL_TESTS();
}
