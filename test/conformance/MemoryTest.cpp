// What a call may touch, and the calls that are refused.

#include "tally/ElementType.h"
#include "tally/Error.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/RowKernels.h"

#include <cmath>
#include <sys/mman.h>
#include <unistd.h>

using namespace conformance;
using namespace tally;

/// Memory that touches a page which faults, after it or else before it. On a
/// GPU it is an allocation of the exact size, which compute-sanitizer watches.
static Buffer allocateFenced(Device &device, size_t bytes, bool fenceAfter) {
  if (!device.isHost())
    return device.allocate(bytes);
  size_t page = getpagesize(), usable = (bytes + page - 1) / page * page;
  size_t total = usable + 2 * page;
  auto *base = static_cast<std::byte *>(
      mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (base == MAP_FAILED ||
      mprotect(base + page, usable, PROT_READ | PROT_WRITE))
    throw std::system_error(errno, std::generic_category(), "fenced memory");
  return {base + page + (fenceAfter ? usable - bytes : 0),
          [base, total](std::byte *) { munmap(base, total); }};
}

/// Copies a dense array to such memory, and points the view there.
static Buffer moveToFence(Stream &stream, View &view, bool fenceAfter) {
  std::vector<std::byte> bytes(countOf(view.shape) * bytesOf(view.dtype));
  Buffer fenced = allocateFenced(stream.device(), bytes.size(), fenceAfter);
  stream.download(bytes.data(), view.data, bytes.size());
  stream.upload(fenced.get(), bytes.data(), bytes.size());
  view.data = fenced.get();
  return fenced;
}

static void testFenced(Stream &stream, const Subject &subject) {
  subject.stopIfRefused(stream);
  Random random(9);
  for (size_t size : {1, 7, 33, 1023, 1040, 4097, 9001}) {
    Sample sample = subject.sample(random, size, Flavour::Wide);
    for (bool fenceAfter : {false, true}) {
      Operands operands(stream, subject.signature(), sample.arguments);
      Buffer fenced = moveToFence(
          stream, std::get<View>(operands.call.arguments.front()), fenceAfter);
      subject.kernel().launch(stream, operands.call);
      subject.expectResults(sample, operands.collect());
    }
  }
}

DEVICE_TEST(Memory, Rule9_NothingOutsideARowIsRead) {
  testFenced(stream, {"sum", DType::F32});
  testFenced(stream, {"max", DType::U8});
  testFenced(stream, {"has_nan", DType::F16});
  testFenced(stream, {"combine_sum", DType::I64});
  testFenced(stream, {"combine_sum", DType::F64});
}

/// Fences each argument, each member and the offsets. None may be written.
static void testFenced(Trial &trial, Scene scene) {
  fill(scene, trial.random);
  SCOPED_TRACE(scene.describe());
  for (bool fenceAfter : {false, true}) {
    StagedScene staged(trial.stream, scene);
    std::vector<Buffer> buffers;
    auto fence = [&](View &view) {
      buffers.push_back(moveToFence(trial.stream, view, fenceAfter));
    };
    for (Operand &argument : staged.call.arguments) {
      if (auto *list = std::get_if<List>(&argument))
        std::ranges::for_each(*list, fence);
      else
        fence(std::get<View>(argument));
    }
    if (auto *segments = std::get_if<Segments>(&staged.call.rows))
      fence(segments->offsets);
    trial.subject.kernel().launch(trial.stream, staged.call);
    staged.expectConforms(trial.subject);
  }
}

static void testFencedRows(Trial &trial) {
  const Signature &signature = trial.signature();
  Style style = {.scalars = Scalars::PerRow};
  for (const Shape &shape : {Shape{37, 3}, Shape{5, 1040}, Shape{8200, 20}})
    for (int64_t axis : {0, 1})
      testFenced(trial, Scene::ofArrays(signature, shape, Axes{{axis}}, style));
  for (const Array &lengths : {Array{1, 4100, 33}, Array{5000, 70, 3}}) {
    Cuts cuts = cutsOf(lengths);
    testFenced(trial,
               Scene::ofArrays(signature, {cuts.offsets.back()}, cuts, style));
    for (const Scene::Rows &rows : {Scene::Rows(Each()), Scene::Rows(Whole())})
      testFenced(trial,
                 Scene::ofLists(signature, membersOf(lengths), rows, style));
  }
}

static const TestFamily family([] {
  addRowTests("RowsMemory", "Rule9_NothingOutsideIsRead",
              {RowKernel::Hash, RowKernel::Map}, testFencedRows);
});

DEVICE_TEST(Memory, Rule9_AnyOneOperandMayBeMisaligned) {
  Subject subject(corpusText("Rule4_TwoStages"));
  Random random(9);
  Sample sample = subject.sample(random, 9001, Flavour::Wide);
  size_t operands = sample.arguments.size() + sample.expected.size();
  for (size_t operand = 0; operand < operands; ++operand)
    for (Start start : {Start::OneElementIn, Start::OneByteIn})
      subject.expectConforms(
          stream, sample,
          {.start = start, .onlyOperand = operand, .scalarsOnDevice = true});
}

/// Two rows, which reach a cache line at different elements, and fields that
/// show an element taken twice or under a wrong number.
static constexpr auto twoRowsAndTotals = R"mlir(
tally.kernel @k(%x: tensor<?xi32>)
    -> (flipped: tensor<?xi32>, narrow: tensor<?xi16>, total: i32, places: i64) {
  %flipped, %narrow, %place = tally.map (%v = %x : tensor<?xi32>)
      -> (tensor<?xi32>, tensor<?xi16>, tensor<?xi64>) {
    %ones = arith.constant -1 : i32
    %not = arith.xori %v, %ones : i32
    %low = arith.trunci %v : i32 to i16
    %i = tally.index
    tally.yield %not, %low, %i : i32, i16, i64
  }
  %total, %places = tally.reduce %x, %place : tensor<?xi32>, tensor<?xi64> {
  ^bb0(%a: i32, %i: i64, %b: i32, %j: i64):
    %c = arith.addi %a, %b : i32
    %k = arith.addi %i, %j : i64
    tally.yield %c, %k : i32, i64
  }
  tally.return %flipped, %narrow, %total, %places
      : tensor<?xi32>, tensor<?xi16>, i32, i64
}
)mlir";

TEST(Memory, Rule9_ResultsPassTheCacheFromAnyByte) {
  std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  Random random(9);
  for (const Subject &kernel :
       {Subject(twoRowsAndTotals), Subject("combine_sum", DType::Bool)})
    for (std::string edge : {"", "vector 2, loop 2"}) {
      Subject subject = kernel.withSchedule(
          "#tally.schedule<step = [vector 4, unroll 1], edge = [" + edge +
          "], groups = 4, grain = 256, streams = 2, bypass = 1>");
      for (size_t size : {3, 70, 1000}) {
        Sample sample = subject.sample(random, size, Flavour::Wide);
        for (unsigned bytes = 0; bytes < 64; ++bytes)
          subject.expectConforms(
              *stream, sample,
              {.furtherBytes = bytes, .onlyOperand = sample.arguments.size()});
      }
    }
}

static constexpr auto cleanAndCount = R"mlir(
tally.kernel @k(%x: tensor<?xf32>) -> (clean: tensor<?xf32>, places: i64) {
  %clean, %place = tally.map (%v = %x : tensor<?xf32>)
      -> (tensor<?xf32>, tensor<?xi64>) {
    %finite = math.isfinite %v : f32
    %mark = arith.constant -1.0 : f32
    %kept = arith.select %finite, %v, %mark : f32
    %i = tally.index
    tally.yield %kept, %i : f32, i64
  }
  %places = tally.reduce %place : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %clean, %places : tensor<?xf32>, i64
}
)mlir";

// A finite step that fails must leave the streams in phase.
TEST(Memory, Rule9_ResultsPassTheCacheBesideNaNs) {
  std::unique_ptr<Stream> stream = openCpu()->createStream();
  Subject subject =
      Subject(cleanAndCount)
          .withSchedule(
              "#tally.schedule<step = [vector 3, unroll 2], edge = [vector 2], "
              "streams = 2, bypass = 1, finite = true>");
  Array row(4096, encode(DType::F32, 2));
  row[100] = encode(DType::F32, NAN);
  Sample sample = subject.sample({row});
  for (unsigned bytes = 0; bytes < 64; bytes += 4)
    subject.expectConforms(*stream, sample,
                           {.furtherBytes = bytes, .onlyOperand = 1});
}

/// In place, with fields that show an element taken twice or under a wrong
/// number.
static constexpr auto flipAndTotals = R"mlir(
tally.kernel @k(%x: tensor<?xi8>)
    -> (x: tensor<?xi8> in_place, mixed: i64) {
  %flipped, %term = tally.map (%v = %x : tensor<?xi8>)
      -> (tensor<?xi8>, tensor<?xi64>) {
    %ones = arith.constant -1 : i8
    %not = arith.xori %v, %ones : i8
    %wide = arith.extsi %v : i8 to i64
    %i = tally.index
    %product = arith.muli %wide, %i : i64
    %sum = arith.addi %product, %wide : i64
    tally.yield %not, %sum : i8, i64
  }
  %mixed = tally.reduce %term : tensor<?xi64> {
  ^bb0(%a: i64, %b: i64):
    %c = arith.addi %a, %b : i64
    tally.yield %c : i64
  }
  tally.return %flipped, %mixed : tensor<?xi8>, i64
}
)mlir";

// A GPU takes the elements before the first aligned one apart.
DEVICE_TEST(Memory, Rule9_ARowMayStartAtAnyElement) {
  Random random(9);
  for (const Subject &subject :
       {Subject(flipAndTotals), Subject("sum", DType::I16),
        Subject("max", DType::F64), Subject("scale_check", DType::BF16)}) {
    unsigned step = bytesOf(subject.signature().arguments.front().dtype);
    for (size_t size : {0, 1, 14, 16, 4097, 32770}) {
      Sample sample = subject.sample(random, size, Flavour::Wide);
      for (unsigned bytes = step; bytes < 16; bytes += step)
        subject.expectConforms(stream, sample,
                               {.furtherBytes = bytes, .onlyOperand = 0});
    }
  }
}

// Groups that run late must not see what an early one, or the end, has written.
DEVICE_TEST(Memory, Rule9_ResultsMayLieOnArguments) {
  Random random(9);
  for (const char *name : {"Rule4_TwoStages", "Rule4_CapturedScalars",
                           "Rule6_OnlyScalars_f32", "Rule6_OnlyScalars_f64"}) {
    Subject subject(corpusText(name));
    for (size_t size : {0, 100, 70000})
      subject.expectConforms(
          stream, subject.sample(random, size, Flavour::Wide),
          {.scalarsOnDevice = true, .resultsOnArguments = true});
  }
}

DEVICE_TEST(Memory, Rule4_ATotalCarriesOverBetweenCalls) {
  Subject sum("sum", DType::I32);
  Operands operands(stream, sum.signature(), {Array(50000, 2), {7}},
                    {.scalarsOnDevice = true, .resultsOnArguments = true});
  for (unsigned round = 0; round < 10; ++round)
    sum.kernel().launch(stream, operands.call);
  EXPECT_EQ(operands.collect(), Arrays{{1'000'007}});
}

DEVICE_TEST(Memory, Rule6_AnyShapeIsOneRow) {
  Subject subject(corpusText("Rule5_OperandOrder_i8"));
  Random random(6);
  for (const auto &[size, shape] :
       std::vector<std::pair<size_t, Array>>{{1, {}},
                                             {0, {4, 0, 3}},
                                             {3000, {3, 1000}},
                                             {3000, {10, 1, 100, 3}}}) {
    Sample sample = subject.sample(random, size, Flavour::Wide);
    Operands operands(stream, subject.signature(), sample.arguments);
    std::get<View>(operands.call.arguments[0]).shape = shape;
    subject.kernel().launch(stream, operands.call);
    subject.expectResults(sample, operands.collect());
  }
}

DEVICE_TEST(Memory, Rule10_ErrorsNameTheOperandAndWriteNothing) {
  Subject subject(corpusText("Rule4_TwoStages"));
  Random random(10);
  Arrays arguments = random.arguments(subject.signature(), 100, Flavour::Wide);
  auto expectRefused = [&](const std::string &name,
                           const std::function<void(Call &)> &spoil) {
    Operands operands(stream, subject.signature(), arguments);
    Arrays before = operands.collect();
    spoil(operands.call);
    try {
      subject.kernel().launch(stream, operands.call);
      ADD_FAILURE() << "a bad '" << name << "' was accepted";
    } catch (const Error &error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, name, error.what());
    }
    EXPECT_EQ(operands.collect(), before) << name;
  };
  auto twin = [](Call &call) -> View & {
    return std::get<View>(call.arguments[1]);
  };
  auto result = [](Call &call, size_t i) -> View & {
    return std::get<View>(call.results[i]);
  };
  std::shared_ptr<Device> cpu = openCpu(1);

  expectRefused("twin", [&](Call &call) { twin(call).dtype = DType::I32; });
  expectRefused("twin", [&](Call &call) { twin(call).shape = {99}; });
  expectRefused("twin", [&](Call &call) { twin(call).shape = {10, 10}; });
  expectRefused("twin", [&](Call &call) { twin(call).device = cpu.get(); });
  expectRefused("bias", [](Call &call) { call.arguments[2] = Omitted{}; });
  expectRefused("bias", [](Call &call) { call.arguments[2] = toScalar(1e60); });
  expectRefused("sum", [&](Call &call) { result(call, 2).shape = {2}; });
  expectRefused("sum",
                [&](Call &call) { result(call, 2).data = twin(call).data; });
  expectRefused("before", [&](Call &call) {
    result(call, 1).data = static_cast<float *>(twin(call).data) + 1;
  });
  expectRefused("before",
                [&](Call &call) { call.results[1] = call.arguments[0]; });
}
