// A row that is reduced piece by piece gives the bits of one launch.

#include "tally/Error.h"
#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/Schedules.h"
#include "test/conformance/harness/Subject.h"
#include "test/conformance/programs/Corpus.h"

using namespace conformance;
using namespace tally;

namespace {

/// Cuts a row at random leaves, and merges the pieces in a random grouping.
/// Each step runs on any of the streams.
class Piecewise {
public:
  Piecewise(const Subject &subject, const Arrays &arguments,
            std::vector<Stream *> streams, Random &random)
      : subject(subject), arguments(arguments), streams(std::move(streams)),
        random(random), length(lengthOf(subject.signature(), arguments)),
        results(subject.signature().results.size()) {}

  Arrays run() {
    PartialState row = reduce(0, length, /*depth=*/3);
    Stream &stream = *random.pick(streams);
    Operands operands =
        operandsOf(stream, 0, std::min<size_t>(length, leafSize));
    finishPieces(subject.kernel(), stream, operands.call, row);
    keep(operands.collect(), /*tensors=*/false);
    return results;
  }

private:
  Operands operandsOf(Stream &stream, size_t begin, size_t end) {
    Arrays slices = arguments;
    for (size_t i = 0; i < slices.size(); ++i)
      if (subject.signature().arguments[i].isTensor)
        slices[i] = {arguments[i].begin() + begin, arguments[i].begin() + end};
    Start start = random.pick({Start::Aligned, Start::OneElementIn});
    return {stream, subject.signature(), slices,
            Placement::choose(random, start)};
  }

  void keep(const Arrays &written, bool tensors) {
    for (size_t i = 0; i < results.size(); ++i)
      if (subject.signature().results[i].isTensor == tensors)
        results[i].insert(results[i].end(), written[i].begin(),
                          written[i].end());
  }

  PartialState reduce(size_t begin, size_t end, unsigned depth) {
    Stream &stream = *random.pick(streams);
    if (depth == 0 || random.oneIn(6)) {
      Operands operands = operandsOf(stream, begin, end);
      PartialState state =
          reducePiece(subject.kernel(), stream, operands.call, {begin, length});
      keep(operands.collect(), /*tensors=*/true);
      return state;
    }
    // Either side may be empty. Only a row's end can lie within a leaf.
    size_t cut = random.between(begin / leafSize, end / leafSize) * leafSize;
    PartialState lower = reduce(begin, cut, depth - 1);
    PartialState upper = reduce(cut, end, depth - 1);
    return mergePieces(subject.kernel(), stream,
                       operandsOf(stream, begin, cut).call, std::move(lower),
                       upper);
  }

  const Subject &subject;
  const Arrays &arguments;
  std::vector<Stream *> streams;
  Random &random;
  size_t length;
  Arrays results;
};

} // namespace

static void testPieces(const Subject &subject,
                       const std::vector<Stream *> &streams) {
  subject.stopIfRefused(*streams.front());
  Random random(subject.signature().name);
  for (size_t size : {0, 1, 1024, 2500, 8192, 13 * 1024 + 7, 45000}) {
    SCOPED_TRACE("size " + std::to_string(size));
    Sample sample = subject.sample(
        random, size, random.pick({Flavour::Wide, Flavour::Needle}));
    for (unsigned round = 0; round < (size > leafSize ? 2 : 1); ++round)
      subject.expectResults(
          sample, Piecewise(subject, sample.arguments, streams, random).run());
  }
}

static void addPiecesTests(const std::string &name,
                           const std::function<Subject()> &build) {
  addDeviceTest("Pieces", "Rule6_AnyCuts_" + name,
                [build](Stream &stream) { testPieces(build(), {&stream}); });
  addDeviceTest("Pieces", "Rule6_SharedWithHost_" + name,
                [build](Stream &stream) {
                  std::shared_ptr<Device> cpu = openCpu(3);
                  testPieces(build(), {&stream, cpu->createStream().get()});
                });
}

static const TestFamily family([] {
  for (std::string name :
       {"Rule5_OperandOrder_i8", "Rule4_InitJoinsOnceAndLast_i16",
        "Rule4_CapturedScalars", "Rule4_NoIdentity_minsi", "Rule5_MixedState",
        "Rule6_IndexCompared_slt", "Rule6_IndexOrNone_minui",
        "Rule6_IndexWritten"})
    addPiecesTests(name.substr(name.find('_') + 1),
                   [name] { return Subject(corpusText(name)); });
  for (const LibraryEntry &entry :
       std::vector<LibraryEntry>{{"sum", DType::I8, {}},
                                 {"argmax", DType::F16, {}},
                                 {"var", DType::F64, {}},
                                 {"health", DType::F32, {}},
                                 {"has_nan", DType::F16, {}},
                                 {"scale_check", DType::F16, {}},
                                 {"scale_check", DType::BF16, {}}})
    addPiecesTests(entry.name(), [entry] { return Subject(entry.build()); });
});

DEVICE_TEST(Pieces, Rule6_AnySchedule) {
  Subject subject(corpusText("Rule5_OperandOrder_i8"));
  for (const Variation &variation : fixedVariations(subject, stream))
    testPieces(variation.subject, {variation.stream.get()});
}

DEVICE_TEST(Pieces, Rule6_IndexCountsFromTheStartOfTheRow) {
  Subject subject(corpusText("Rule6_IndexWritten"));
  constexpr uint64_t first = (uint64_t(1) << 40) - 4 * leafSize, count = 9000;
  Operands operands(stream, subject.signature(), {Array(count)});
  reducePiece(subject.kernel(), stream, operands.call, {first, first + count});
  Array indices = operands.collect().front();
  for (uint64_t i = 0; i < count; ++i)
    ASSERT_EQ(indices[i], first + i);
}

DEVICE_TEST(Pieces, Rule10_BadPiecesAreRefused) {
  Subject sum("sum", DType::I32);
  const Kernel &kernel = sum.kernel();
  Operands leaf(stream, sum.signature(), {Array(leafSize), {}});
  Operands ragged(stream, sum.signature(), {Array(1000), {}});
  EXPECT_THROW(reducePiece(kernel, stream, leaf.call, {5, 4096}), Error);
  EXPECT_THROW(reducePiece(kernel, stream, ragged.call, {0, 4096}), Error);
  EXPECT_THROW(reducePiece(kernel, stream, leaf.call, {4096, 4096}), Error);

  PartialState first = reducePiece(kernel, stream, leaf.call, {0, 4096});
  PartialState third = reducePiece(kernel, stream, leaf.call, {2048, 4096});
  EXPECT_THROW(mergePieces(kernel, stream, leaf.call, first, third), Error);
  EXPECT_THROW(finishPieces(kernel, stream, leaf.call, first), Error);

  Subject staged(corpusText("Rule4_ThreeStages"));
  Operands row(stream, staged.signature(), {Array(leafSize, 3)});
  EXPECT_THROW(reducePiece(staged.kernel(), stream, row.call, {0, leafSize}),
               Error);
  EXPECT_EQ(row.collect().front(), Array(leafSize, 3));
}
