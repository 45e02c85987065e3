// What a partial holds, and what a call across ranks refuses.

#include "compiler/jit/AheadOfTime.h"
#include "runtime/VariantSource.h"
#include "runtime/file/ExecutableFile.h"
#include "runtime/split/SplitKernel.h"
#include "tally/KernelFile.h"
#include "tally/Library.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Ranks.h"
#include "test/conformance/programs/Corpus.h"

using namespace conformance;
using namespace tally;
using enum DType;

namespace {

/// An array in a device's memory.
template <typename T>
class Row {
public:
  Row(Stream &stream, const std::vector<T> &elements)
      : stream(stream), length(elements.size()),
        memory(stream.device().allocate(length * sizeof(T))) {
    stream.upload(memory.get(), elements.data(), length * sizeof(T));
  }

  View view(uint64_t begin, uint64_t end) const {
    return {.data = memory.get() + begin * sizeof(T),
            .dtype = dtypeOf<T>,
            .shape = {end - begin}};
  }
  View all() const { return view(0, length); }

  CutCall cut(const Kernel &kernel, uint64_t begin, uint64_t end) const {
    return {
        kernel, stream, kernel.makeCall(view(begin, end)), {{begin, length}}};
  }

  std::vector<T> download() const {
    std::vector<T> elements(length);
    stream.download(elements.data(), memory.get(), length * sizeof(T));
    return elements;
  }

private:
  Stream &stream;
  uint64_t length;
  Buffer memory;
};

} // namespace

static const Kernel &sum() { return lib::sum.of(F32); }

static std::vector<float> randomFloats(size_t count) {
  Random random(count);
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return random.real() + 0.5; });
  return values;
}

static float asFloat(Scalar scalar) {
  return std::bit_cast<float>(static_cast<uint32_t>(scalar.bits));
}

DEVICE_TEST(Partials, Rule12_DependOnlyOnTheirRanges) {
  std::vector<float> values = randomFloats(9000);
  std::shared_ptr<Device> cpu = openCpu();
  Row here(stream, values), there(cpu->stream(), values);
  CutCall call = here.cut(sum(), 700, 8100);
  std::vector<Partial> pieces = {there.cut(sum(), 705, 4000).reduce(),
                                 here.cut(sum(), 4000, 8100).reduce(),
                                 here.cut(sum(), 700, 705).reduce()};
  EXPECT_EQ(call.merge(pieces), call.reduce());
  EXPECT_EQ(there.cut(sum(), 0, 0).merge(pieces), call.reduce());

  pieces.push_back(there.cut(sum(), 0, 700).reduce());
  pieces.push_back(there.cut(sum(), 8100, 9000).reduce());
  call.advance(pieces);
  EXPECT_EQ(call.fetch()[0].bits,
            sum().fetch(stream, Call{{here.all()}, {}})[0].bits);
}

DEVICE_TEST(Partials, Rule12_HoldOnlyWhatCannotBeJoined) {
  Row row(stream, randomFloats(16384));
  auto statesOf = [&](uint64_t begin, uint64_t end) {
    constexpr size_t headerBytes = 13 * 8, stateBytes = 8;
    return (row.cut(sum(), begin, end).reduce().size() - headerBytes) /
           stateBytes;
  };
  EXPECT_EQ(statesOf(0, 16384), 1U);
  EXPECT_EQ(statesOf(1024, 16384), 4U);
  // Half of a leaf is half of each of its columns.
  EXPECT_EQ(statesOf(0, 8192 + 512), 1U + 32);
}

DEVICE_TEST(Partials, Rule12_IndicesHave64Bits) {
  constexpr uint64_t length = (uint64_t{1} << 62) + 77;
  std::vector<float> values(3000);
  values[2990] = 1;
  Row row(stream, values);
  const Kernel &argmax = lib::argmax.of(F32);
  std::vector<ShardedCall> ranks;
  ranks.emplace_back(argmax, stream, Call{{row.all()}, {}},
                     Shard{length - 3000, length});
  exchangeRecords(stream, ranks);
  EXPECT_EQ(ranks[0].fetch()[0].bits, length - 10);

  auto cut = [&](uint64_t begin, uint64_t end) {
    return CutCall(argmax, stream, {{row.view(begin, end)}, {}},
                   {{length - 3000 + begin, length}});
  };
  std::array halves = {cut(0, 1501).reduce(), cut(1501, 3000).reduce()};
  EXPECT_EQ(cut(0, 0).merge(halves), cut(0, 3000).reduce());
}

DEVICE_TEST(Partials, Rule7_ANaNFromOneRankIsCanonicalOnAnother) {
  Kernel bitsOfSum = Kernel::fromSource(R"(
    tally.kernel @bits_of_sum(%x: tensor<?xf32>) -> (bits: i32) {
      %sum = tally.reduce %x : tensor<?xf32> {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        tally.yield %c : f32
      }
      %bits = arith.bitcast %sum : f32 to i32
      tally.return %bits : i32
    })");
  Row<float> row(stream, {INFINITY, -INFINITY});
  for (uint64_t cut : {0, 1}) {
    CutCall call = row.cut(bitsOfSum, 0, cut);
    call.advance(
        std::array{call.reduce(), row.cut(bitsOfSum, cut, 2).reduce()});
    EXPECT_EQ(call.fetch()[0].bits, 0x7FC00000U);
  }
}

/// An index that is shifted in each element would lose its cheap form.
static const TestFamily indices([] {
  addTest("SplitKernels", "Rule12_APickedIndexIsShiftedAfterTheReduction", [] {
    const SplitKernel &parts = sourceOf(lib::argmax.of(F32)).split();
    const std::string &text = parts.rounds[0].reduce.source();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "arith.addi",
                        text.substr(text.find("tally.reduce")));
  });
});

DEVICE_TEST(Partials, Rule12_CyclicShardsAgreeToRounding) {
  constexpr uint64_t rankCount = 3, each = 5000;
  Row row(stream, randomFloats(rankCount * each));
  for (const Kernel &kernel : {sum(), lib::var.of(F32)}) {
    std::vector<ShardedCall> ranks;
    for (uint64_t rank = 0; rank < rankCount; ++rank) {
      View mine = row.view(rank, rank + each);
      mine.strides = {rankCount * sizeof(float)};
      ranks.emplace_back(kernel, stream, Call{{mine}, {}},
                         Shard{rank * each, rankCount * each});
    }
    exchangeRecords(stream, ranks);
    auto whole = kernel.fetch<float>(stream, row.all());
    Scalar first = ranks[0].fetch()[0];
    EXPECT_NEAR(asFloat(first), whole, 1e-5 * whole);
    for (ShardedCall &rank : ranks)
      EXPECT_EQ(rank.fetch()[0].bits, first.bits);
  }
}

DEVICE_TEST(Partials, Rule12_ReplicasCountOnceAndAreAllWritten) {
  const Kernel &clip = lib::unscaleClip.of(F32);
  Row<float> replica(stream, {6}), otherReplica(stream, {6}), own(stream, {8});
  auto shard = [&](const List &list, Shard place) {
    return ShardedCall(clip, stream, clip.makeCall(list, 0.5F, 2.5F), place);
  };
  ShardedCall first = shard({replica.all()}, {0, 3, 0});
  ShardedCall counted = shard({own.all()}, {1, 3, 1});
  ShardedCall written = shard({own.all(), otherReplica.all()}, {1, 3, 1});
  size_t bytes = first.recordBytes();
  Buffer records = stream.device().allocate(2 * bytes);
  first.reduce(records.get());
  counted.reduce(records.get() + bytes);
  for (ShardedCall *rank : {&first, &written}) {
    rank->advance(records.get(), 2);
    EXPECT_EQ(asFloat(rank->fetch()[1]), 5);
  }
  EXPECT_NEAR(replica.download()[0], 1.5, 1e-6);
  EXPECT_EQ(otherReplica.download(), replica.download());
  EXPECT_NEAR(own.download()[0], 2, 1e-6);
}

DEVICE_TEST(Partials, Rule10_BadPartialsAreRefused) {
  std::vector<float> values = randomFloats(3000);
  Row row(stream, values);
  CutCall call = row.cut(sum(), 0, 1000);
  Partial mine = call.reduce(), rest = row.cut(sum(), 1000, 3000).reduce();
  auto expectRefused = [&](const Partial &other, const std::string &words) {
    expectError(words, [&] { call.advance(std::array{mine, other}); });
  };
  auto changed = [&](size_t position) {
    Partial partial = rest;
    partial[position] ^= std::byte{2};
    return partial;
  };
  for (size_t size = 0; size < rest.size(); ++size)
    expectRefused({rest.begin(), rest.begin() + size},
                  "sum: partial 1 is cut short");
  for (size_t position = 24; position < rest.size(); ++position)
    expectRefused(changed(position), "partial 1 is damaged");
  expectRefused(changed(0), "partial 1 is no partial state");
  expectRefused(changed(8), "partial 1 has format version 3, not 1");
  Partial padded = rest;
  padded.emplace_back();
  expectRefused(padded, "partial 1 is too long");

  expectRefused(row.cut(lib::argmax.of(F32), 0, 0).reduce(),
                "partial 1 is from another kernel");
  expectRefused(row.cut(sum(), 1500, 3000).reduce(),
                "no partial covers elements [1000, 1500)");
  expectRefused(row.cut(sum(), 1000, 2999).reduce(),
                "no partial covers elements [2999, 3000)");
  expectRefused(row.cut(sum(), 990, 3000).reduce(),
                "partials 0 and 1 overlap in elements [990, 1000)");
  expectRefused(mine, "overlap in elements [0, 1000)");

  View none = row.view(0, 0), noColumns = none;
  noColumns.shape = {1, 0};
  View total = row.view(0, 1);
  auto reduce = [&](Call other, Cut cut) {
    return CutCall(sum(), stream, std::move(other), {cut}).reduce();
  };
  expectRefused(reduce({{none}, {}}, {0, 3001}),
                "partial 1 has a length of 3001, not 3000");
  expectRefused(reduce({{List{none}}, {}}, {0, 3000}), "partial 1 is of lists");
  expectRefused(reduce({{noColumns}, {total}, Axes{{1}}}, {0, 3000}),
                "partial 1 has rows of shape [1], not []");

  // None of that has changed the call.
  call.advance(std::array{rest, mine});
  EXPECT_EQ(asFloat(call.fetch()[0]), sum().fetch<float>(stream, row.all()));
}

DEVICE_TEST(Partials, Rule10_RoundsGoInOrder) {
  Kernel stages = Kernel::fromSource(corpusText("Rule12_ExactInAnyOrder"));
  Row<int32_t> row(stream, {1, 2, 3});
  CutCall call = row.cut(stages, 0, 3);
  expectError("with 2 rounds of merging left", [&] { call.fetch(); });
  std::array first = {call.reduce()};
  call.advance(first);
  expectError("partial 0 is of round 0, not 1", [&] { call.advance(first); });
  call.advance(std::array{call.reduce()});
  expectError("no round is left", [&] { call.reduce(); });
  expectError("result 'total' has no place", [&] { call.finish(); });
  EXPECT_EQ(row.download(), (std::vector{1, 2, 3}));
}

DEVICE_TEST(Partials, Rule10_BadCallsAreRefused) {
  Row row(stream, randomFloats(10));
  Row<int64_t> offsets(stream, {0, 10});
  Call whole{{row.all()}, {}}, list{{List{row.all(), row.all()}}, {}};
  auto expectRefused = [&](const Call &call, const std::vector<Cut> &cuts,
                           const std::string &words) {
    expectError(words, [&] { CutCall(sum(), stream, call, cuts); });
  };
  expectRefused(whole, {}, "needs one cut, but has 0");
  expectRefused(whole, {{5, 14}}, "10 elements from 5, but the length is 14");
  expectRefused(whole, {{UINT64_MAX, 14}}, "but the length is 14");
  expectRefused(whole, {{0, UINT64_MAX}}, "too large for 64-bit indices");
  expectRefused(list, {{0, 10}}, "a cut for each of 2 members, but has 1");
  expectRefused(list, {{0, 10}, {0, 9}}, "from 0 of member 1");
  expectRefused(list, {{0, INT64_MAX}, {0, 10}}, "too long for 64-bit");
  expectRefused({{offsets.all()}, {}}, {{0, 2}}, "'x' must have type f32");
  expectRefused({{row.all()}, {}, Segments{offsets.all()}}, {{0, 10}},
                "segments cannot be split");

  auto shard = [&](const Call &call, Shard place) {
    return ShardedCall(sum(), stream, call, place);
  };
  expectError("but the length is 0", [&] { shard(whole, {}); });
  expectError("has no lists", [&] { shard(whole, {0, 10, 1}); });
  expectError("use a CutCall",
              [&] { shard({{List{row.all()}}, {}, Each()}, {0, 10}); });
  ShardedCall call = shard(whole, {0, 10});
  expectError("multiple of 8", [&] { call.reduce(row.view(1, 3).data); });
  expectError("is not null", [&] { call.advance(nullptr, 1); });
  expectError("has none", [&] { call.advance(row.all().data, 0); });
}

DEVICE_TEST(Partials, Rule10_KernelsThatCannotBeSplitAreRefused) {
  Row row(stream, randomFloats(10));
  auto expectRefused = [&](const Kernel &kernel, const std::string &words) {
    expectError(words,
                [&] { CutCall(kernel, stream, {{row.all()}, {}}, {{0, 10}}); });
  };
  std::string file = encodeExecutableFile(
      {"test",
       {compileExecutable(lib::combineSum.of(F32), "cpu", {RowForm()})}});
  expectRefused(KernelFile::fromBytes(as_bytes(std::span(file))).kernel(),
                "was loaded from a file");
  expectRefused(Kernel::fromSource(R"(
    func.func @total(%x: tensor<?xf32>, %init: tensor<f32>) -> tensor<f32> {
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>)
          outs(%init : tensor<f32>) dimensions = [0]
      return %sum : tensor<f32>
    })"),
                "has operands of fixed shapes");
  expectRefused(Kernel::fromSource(R"(
    tally.kernel @copy(%x: tensor<?xf32>) -> (y: tensor<?xf32>) {
      %y = tally.sweep (%x : tensor<?xf32>) -> tensor<?xf32> element {
      ^bb0(%v: f32):
        tally.yield %v : f32
      }
      tally.return %y : tensor<?xf32>
    })"),
                "is already fused");
}
