#include "compiler/jit/cache/Cache.h"
#include "compiler/jit/cache/BuildId.h"
#include "runtime/cuda/CudaDevice.h"
#include "tally/Cache.h"
#include "tally/Kernel.h"
#include "test/deployment/Golden.h"
#include "test/unit/FakeDriver.h"
#include "test/unit/Support.h"

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tally {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "/tally%-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root = name;
    folder = root / "made" / "cache";
    forgetMemory();
  }

  void TearDown() override {
    setCacheFolder("");
    setCacheSize(uint64_t{256} << 20);
    fs::remove_all(root);
  }

  void forgetMemory() { setCacheFolder(folder); }

  /// Asks for an entry of about this size, and says whether that compiled.
  static bool compiles(const std::string &input, size_t size = 0) {
    bool isCompiled = false;
    std::string text = input + std::string(size, ' ');
    Executable answer = getCached({input}, [&] {
      isCompiled = true;
      Parameter x = {"x", DType::F32, true, {}, {}};
      return Executable{{"k", {x}, {x}}, "", {}, text, {}};
    });
    EXPECT_EQ(answer.source, text);
    return isCompiled;
  }

  bool compilesInNewProcess(const std::string &input, size_t size = 0) {
    forgetMemory();
    return compiles(input, size);
  }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const fs::path &path : fs::directory_iterator(folder / "tally-code"))
      if (path.extension() != ".timestamp")
        paths.push_back(path);
    return paths;
  }

  fs::path root, folder;
};

TEST_F(Cache, AnswersFromMemoryAndFromDisk) {
  EXPECT_TRUE(compiles("a"));
  EXPECT_FALSE(compilesInNewProcess("a"));
  fs::remove_all(folder);
  EXPECT_FALSE(compiles("a"));
  EXPECT_TRUE(compiles("b"));
  EXPECT_TRUE(compilesInNewProcess("a"));
}

TEST_F(Cache, KnowsTheCompiler) { EXPECT_EQ(getBuildId().size(), 20u); }

TEST_F(Cache, CanBeTurnedOff) {
  setCacheFolder("");
  EXPECT_TRUE(compiles("a"));
  EXPECT_FALSE(compiles("a"));
  setCacheSize(0);
  EXPECT_TRUE(compilesInNewProcess("a"));
  EXPECT_TRUE(compiles("a"));
  EXPECT_TRUE(fs::is_empty(root));
}

TEST_F(Cache, ThreadsShareOneCompile) {
  std::atomic<int> count = 0;
  std::latch started(8);
  onThreads(8, [&](unsigned) {
    started.arrive_and_wait();
    count += compiles("a", 1 << 20);
  });
  EXPECT_EQ(count, 1);
}

TEST_F(Cache, KeepsNoFailure) {
  EXPECT_ERROR(getCached({"a"}, []() -> Executable { throw Error("wrong"); }),
               "wrong");
  EXPECT_TRUE(compiles("a"));
}

TEST_F(Cache, MemoryDropsWhatWasUnusedLongest) {
  setCacheFolder("");
  for (const char *input : {"a", "b", "a", "c"})
    compiles(input, 3 << 20);
  EXPECT_FALSE(compiles("a", 3 << 20));
  EXPECT_TRUE(compiles("b", 3 << 20));
}

TEST_F(Cache, DiskStaysWithinItsSizeAndDropsNothingElse) {
  setCacheSize(35'000);
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  // The last two are as a linker leaves them in its own cache.
  std::array others = {"notes", "llvmcache-1234", "Thin-1234.tmp.o"};
  for (const char *name : others)
    std::ofstream(folder / name) << std::string(50'000, 'x');
  for (int i = 0; i < 10; ++i)
    compiles(std::to_string(i), 10'000);
  compiles("too large", 40'000);
  EXPECT_EQ(entries().size(), 3u);
  for (const char *name : others)
    EXPECT_TRUE(fs::exists(folder / name)) << name;
}

TEST_F(Cache, MayBeClearedWhileInUse) {
  setCacheSize(1000);
  std::jthread clearing([&](const std::stop_token &stop) {
    for (std::error_code ignored; !stop.stop_requested();)
      fs::remove_all(folder, ignored);
  });
  for (int i = 0; i < 500; ++i)
    EXPECT_TRUE(compiles(std::to_string(i)));
}

TEST_F(Cache, ABadEntryCostsOneCompile) {
  compiles("other");
  fs::rename(entries().at(0), root / "other");
  compiles("a");
  fs::path entry = entries().at(0);
  auto expectMended = [&](const char *fault) {
    EXPECT_TRUE(compilesInNewProcess("a")) << fault;
    EXPECT_FALSE(compilesInNewProcess("a")) << fault;
  };

  fs::resize_file(entry, 30);
  expectMended("cut");
  fs::resize_file(entry, 0);
  expectMended("empty");
  std::fstream(entry).seekp(100) << '\xFF';
  expectMended("damaged");
  fs::rename(root / "other", entry);
  expectMended("another key's");
  fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
  expectMended("writable by others");
  fs::rename(entry, root / "moved");
  fs::create_symlink(root / "moved", entry);
  expectMended("a link");
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), 0600), 0);
  expectMended("a pipe");

  fs::remove(entry);
  fs::create_directory(entry);
  EXPECT_TRUE(compilesInNewProcess("a"));
  EXPECT_EQ(entries().size(), 1u);
}

TEST_F(Cache, IgnoresWhatAnotherUserOwns) {
  compiles("a");
  constexpr uid_t nobody = 65534;
  if (geteuid() == nobody || chown(entries().at(0).c_str(), nobody, -1) != 0)
    GTEST_SKIP() << "only root can give a file away";
  EXPECT_TRUE(compilesInNewProcess("a"));
  EXPECT_FALSE(compilesInNewProcess("a"));
  ASSERT_EQ(chown(folder.c_str(), nobody, -1), 0);
  EXPECT_TRUE(compilesInNewProcess("a"));
}

TEST_F(Cache, IgnoresAFolderThatOthersCanWrite) {
  compiles("a");
  for (const fs::path &shared : {folder, folder / "tally-code"}) {
    fs::permissions(shared, fs::perms::all);
    EXPECT_TRUE(compilesInNewProcess("a")) << shared;
    compiles("b");
    EXPECT_EQ(entries().size(), 1u) << shared;
    fs::permissions(shared, fs::perms::owner_all);
  }
}

TEST_F(Cache, WorksInMemoryIfTheFolderCannotBeMade) {
  std::ofstream(root / "made") << "a file";
  EXPECT_TRUE(compiles("a"));
  EXPECT_FALSE(compiles("a"));
  EXPECT_TRUE(compilesInNewProcess("a"));
}

TEST_F(Cache, WorksInMemoryUnderALimitOnFileSize) {
  rlimit usual = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  rlimit small = {1 << 20, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::array compiled = {compiles("a", 2 << 20), compiles("a", 2 << 20)};
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(compiled, (std::array{true, false}));
  EXPECT_TRUE(compilesInNewProcess("a", 2 << 20));
}

TEST_F(Cache, WorksUnderAnyUmask) {
  mode_t usual = umask(0);
  compiles("a");
  umask(usual);
  EXPECT_FALSE(compilesInNewProcess("a"));
}

TEST_F(Cache, LeavesSignalsAlone) {
  auto before = std::signal(SIGTERM, SIG_DFL);
  compiles("a");
  EXPECT_EQ(std::signal(SIGTERM, before), SIG_DFL);
}

TEST_F(Cache, KeepsPtxForEachArchitecture) {
  cuda::FakeDriver driver;
  auto loadOn = [&](int major) {
    forgetMemory();
    driver.major = major;
    std::shared_ptr<Device> gpu = cuda::CudaDevice::open(driver.functions, 0);
    Kernel::fromLibrary("has_nan", DType::F32)
        .costOf(gpu->stream(),
                {{View{gpu.get(), nullptr, DType::F32, {8}}}, {}});
    return driver.loadedCode;
  };
  std::string first = loadOn(9);
  EXPECT_NE(first.find(".target sm_90"), std::string::npos);
  EXPECT_NE(loadOn(8).find(".target sm_80"), std::string::npos);

  // An entry that was written again would lose its second link.
  std::vector<fs::path> written = entries();
  ASSERT_EQ(written.size(), 3u);
  for (const fs::path &entry : written)
    fs::create_hard_link(entry, root / entry.filename());
  EXPECT_EQ(loadOn(9), first);
  for (const fs::path &entry : written)
    EXPECT_EQ(fs::hard_link_count(entry), 2u);
}

TEST_F(Cache, ServesAGpu) {
  std::shared_ptr<Device> gpu;
  try {
    gpu = openCuda();
  } catch (const Error &error) {
    return reportMissingGpu(error.what());
  }
  std::vector<int32_t> values(5000, 3);
  Buffer buffer = gpu->allocate(4 * values.size());
  gpu->stream().upload(buffer.get(), values.data(), 4 * values.size());
  Call call = {{View{gpu.get(), buffer.get(), DType::I32, {values.size()}}},
               {}};
  for (int round = 0; round < 2; ++round) {
    forgetMemory();
    Kernel sum = Kernel::fromLibrary("sum", DType::I32);
    EXPECT_EQ(sum.fetch(gpu->stream(), call).at(0).bits, 15'000u);
    EXPECT_EQ(entries().size(), 2u);
  }
}

} // namespace
} // namespace tally
