#include "test/conformance/harness/StagedScene.h"
#include "tally/Error.h"
#include "test/conformance/harness/Tiles.h"

#include <gtest/gtest.h>

#include <map>

using namespace conformance;
using namespace tally;

/// `stored` is the parameter's type, unless that is bool.
static uint64_t randomScalar(Random &random, const Parameter &parameter,
                             DType stored, Flavour flavour) {
  if (parameter.dtype == DType::Bool && flavour != Flavour::Special)
    return encode(stored, random.oneIn(4));
  if (parameter.isNonNegative)
    return random.array(stored, 1, Flavour::Wide).front() & ~signBitOf(stored);
  return random.array(stored, 1, flavour).front();
}

/// How many different rows of this length the interpreter has time for.
static uint64_t varietyOf(uint64_t length) {
  return std::clamp<uint64_t>(4096 / (length + 1), 2, 61);
}

void conformance::fill(Scene &scene, Random &random,
                       std::span<const Flavour> mix) {
  // An argument's data does not depend on the others, which shrinking drops.
  const std::vector<Parameter> &arguments = scene.signature.arguments;
  std::string seed = std::to_string(random.bits());
  std::vector<Random> sources;
  sources.reserve(arguments.size());
  for (const Parameter &argument : arguments)
    sources.emplace_back(argument.name + " " + seed);
  // One NaN in a scalar would hide every error in its row.
  Flavour ofScalars =
      mix.front() == Flavour::Special ? Flavour::Special : Flavour::Wide;

  std::map<std::tuple<size_t, DType, uint64_t, uint64_t>, Array> made;
  auto fillRun = [&](size_t operand, const Run &run, uint64_t variant) {
    const Parameter &parameter = scene.parameter(operand);
    size_t length = run.offsets.size();
    Array &values = made[{operand, run.dtype, length, variant}];
    Random &source = sources[operand];
    if (values.size() != length)
      values =
          parameter.isTensor
              ? source.array(run.dtype, length, source.pick(mix))
              : Array{randomScalar(source, parameter, run.dtype, ofScalars)};
    scene.image.write({run}, values);
  };

  size_t tensor = std::ranges::find(arguments, true, &Parameter::isTensor) -
                  arguments.begin();
  // The first rows of each length all differ, and the rest follow no pattern.
  std::map<uint64_t, uint64_t> seen;
  auto nextVariant = [&](uint64_t length) {
    uint64_t earlier = seen[length]++, variety = varietyOf(length);
    return earlier < variety ? earlier : random.bits() % variety;
  };
  RowMap map(scene);
  for (size_t row = 0; row < map.size(); ++row) {
    Array variants;
    for (const Run &run : map.runsOf(tensor, row))
      variants.push_back(nextVariant(run.offsets.size()));
    variants.push_back(0); // For the scalars of a list with no members.
    for (size_t operand = 0; operand < arguments.size(); ++operand) {
      auto variant = variants.begin();
      for (const Run &run : map.runsOf(operand, row))
        fillRun(operand, run, *variant++);
    }
  }
  for (size_t operand = 0; operand < arguments.size(); ++operand)
    if (auto *scalar = std::get_if<Scalar>(&scene.operands[operand])) {
      uint64_t bits = randomScalar(sources[operand], arguments[operand],
                                   scalar->dtype, ofScalars);
      scalar->bits = scalar->dtype == DType::Bool ? bits != 0 : bits;
    }
}

void conformance::setRow(Scene &scene, size_t row, const Arrays &arguments) {
  RowMap map(scene);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].empty())
      continue;
    if (auto *scalar = std::get_if<Scalar>(&scene.operands[i]))
      scalar->bits = arguments[i].front();
    else
      scene.image.write(map.runsOf(i, row), arguments[i]);
  }
}

View StagedScene::view(const Region &region) const {
  Offsets dense(region.shape.size(), bytesOf(region.dtype));
  for (size_t axis = dense.size(); axis-- > 1;)
    dense[axis - 1] = dense[axis] * region.shape[axis];
  return {&stream.device(), memory.get() + region.start, region.dtype,
          region.shape, region.strides == dense ? Offsets() : region.strides};
}

StagedScene::StagedScene(Stream &stream, const Scene &scene)
    : stream(stream), scene(scene), map(scene),
      memory(stream.device().allocate(scene.image.bytes.size())) {
  stream.upload(memory.get(), scene.image.bytes.data(),
                scene.image.bytes.size());
  for (size_t i = 0; i < scene.operands.size(); ++i) {
    bool isArgument = i < scene.signature.arguments.size();
    Operand &operand =
        (isArgument ? call.arguments : call.results).emplace_back();
    if (scene.parameter(i).inPlaceOf)
      continue;
    if (const auto *scalar = std::get_if<Scalar>(&scene.operands[i]))
      operand = *scalar;
    if (const auto *region = std::get_if<Region>(&scene.operands[i]))
      operand = view(*region);
    if (const auto *regions = std::get_if<Scene::Regions>(&scene.operands[i])) {
      List &list = operand.emplace<List>();
      for (const Region &region : *regions)
        list.push_back(view(region));
    }
  }
  if (const auto *axes = std::get_if<Axes>(&scene.rows))
    call.rows = *axes;
  if (std::holds_alternative<Cuts>(scene.rows))
    call.rows = Segments{view(scene.offsets)};
  if (std::holds_alternative<Each>(scene.rows))
    call.rows = Each();
}

void StagedScene::forEachRow(const Visitor &visit) const {
  const std::vector<uint8_t> &before = scene.image.bytes;
  Image after = {std::vector<uint8_t>(before.size())};
  stream.download(after.bytes.data(), memory.get(), before.size());
  for (size_t row = 0; row < map.size(); ++row) {
    Arrays results;
    for (size_t i = call.arguments.size(); i < scene.operands.size(); ++i) {
      Runs runs = map.runsOf(i, row);
      results.push_back(after.read(runs));
      after.write(runs, scene.image.read(runs));
    }
    visit(row, std::move(results));
  }
  if (after.bytes != before)
    ADD_FAILURE() << "the kernel changed byte "
                  << std::ranges::mismatch(before, after.bytes).in1 -
                         before.begin()
                  << ", which belongs to no result";
}

std::vector<Arrays> StagedScene::collect() const {
  std::vector<Arrays> all;
  forEachRow(
      [&](size_t, Arrays results) { all.push_back(std::move(results)); });
  return all;
}

bool StagedScene::expectRow(size_t row, const Arrays &actual,
                            const Arrays &expected) const {
  for (size_t i = 0; i < actual.size(); ++i) {
    size_t index = 0;
    for (const Run &run : map.runsOf(call.arguments.size() + i, row))
      for (size_t end = index + run.offsets.size(); index < end; ++index) {
        uint64_t right = expected[i][index];
        if (scene.signature.results[i].dtype == DType::Bool)
          right = encode(run.dtype, right);
        if (matches(run.dtype, actual[i][index], right))
          continue;
        ADD_FAILURE() << "in row " << row << " of " << map.size()
                      << ", of length "
                      << lengthOf(scene.signature, map.argumentsOf(row)) << ", "
                      << scene.signature.results[i].name << '[' << index
                      << "] is " << describe(run.dtype, actual[i][index])
                      << ", not " << describe(run.dtype, right);
        return false;
      }
  }
  return true;
}

void StagedScene::expectConforms(const Subject &subject) const {
  std::map<std::pair<Arrays, std::vector<Member>>, Arrays> known;
  bool isRight = true, hasFloatFlags = false;
  for (size_t i = call.arguments.size(); i < scene.operands.size(); ++i)
    if (const auto *region = std::get_if<Region>(&scene.operands[i]))
      hasFloatFlags |= region->dtype != scene.parameter(i).dtype;
  forEachRow([&](size_t row, const Arrays &results) {
    auto [entry, isNew] =
        known.try_emplace({map.argumentsOf(row), map.membersOf(row)});
    auto &[inputs, expected] = *entry;
    if (isNew)
      expected = subject.interpreter().run(inputs.first, inputs.second);
    if (isRight && (results != expected || hasFloatFlags))
      isRight = expectRow(row, results, expected);
  });
}

void StagedScene::expectPasses(const Subject &subject, unsigned passes) const {
  if (!isTile(stream))
    EXPECT_EQ(subject.kernel().costOf(stream, call).passes, passes);
}

std::vector<Arrays> conformance::run(const Subject &subject, Stream &stream,
                                     const Scene &scene) {
  subject.stopIfRefused(stream);
  SCOPED_TRACE(scene.describe());
  StagedScene staged(stream, scene);
  subject.kernel().launch(stream, staged.call);
  return staged.collect();
}

void conformance::expectConforms(const Subject &subject, Stream &stream,
                                 const Scene &scene) {
  if (testing::Test::HasFailure())
    return;
  subject.stopIfRefused(stream);
  SCOPED_TRACE(scene.describe());
  // GoogleTest would catch this only after the traces are gone.
  try {
    StagedScene staged(stream, scene);
    subject.kernel().launch(stream, staged.call);
    staged.expectConforms(subject);
  } catch (const Error &error) {
    ADD_FAILURE() << error.what();
  }
}

void conformance::expectConforms(const Subject &subject, Stream &stream,
                                 Scene scene, Random &random) {
  // In a whole list, one NaN or one huge value would hide most errors of a sum.
  constexpr std::array benign = {Flavour::Wide};
  if (scene.hasLists && std::holds_alternative<Whole>(scene.rows) &&
      std::ranges::any_of(scene.signature.arguments, isFloat,
                          &Parameter::dtype)) {
    fill(scene, random, benign);
    expectConforms(subject, stream, scene);
  }
  fill(scene, random);
  expectConforms(subject, stream, scene);
}

void conformance::expectError(const std::string &words,
                              const std::function<void()> &action) {
  try {
    action();
    ADD_FAILURE() << "no error about " << words;
  } catch (const Error &error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  }
}

void conformance::expectRefused(const Subject &subject, Stream &stream,
                                const Scene &scene, const std::string &words) {
  SCOPED_TRACE(scene.describe());
  StagedScene staged(stream, scene);
  std::vector<Arrays> before = staged.collect();
  expectError(words, [&] { subject.kernel().launch(stream, staged.call); });
  EXPECT_EQ(staged.collect(), before);
}
