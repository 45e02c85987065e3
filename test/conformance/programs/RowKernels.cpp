#include "test/conformance/programs/RowKernels.h"
#include "test/conformance/programs/Corpus.h"
#include "test/conformance/programs/ScalarOps.h"

#include <map>

using namespace conformance;
using namespace tally;

namespace {

struct Entry {
  const char *name;
  /// A name in the corpus or, with an element type, in the library.
  const char *source;
  std::optional<DType> dtype = std::nullopt;
};

} // namespace

static Entry entryOf(RowKernel kernel) {
  constexpr std::array<Entry, 8> entries = {
      {{"Hash", "Rule6_RowFacts"},
       {"ByteHash", "Rule5_OperandOrder_i8"},
       {"Argmax", "argmax", DType::F32},
       {"Health", "health", DType::F32},
       {"ScaleCheck", "scale_check", DType::F16},
       {"Map", "Rule6_PlainMap"},
       {"Stages", "Rule4_ThreeStages"},
       {"OnlyScalars", "Rule6_OnlyScalars_f32"}}};
  return entries[static_cast<size_t>(kernel)];
}

std::string conformance::nameOf(RowKernel kernel) {
  return entryOf(kernel).name;
}

const Subject &conformance::subjectOf(RowKernel kernel) {
  // Never destroyed: its code must not be unloaded after the driver has gone.
  static auto &subjects = *new std::map<RowKernel, Subject>();
  if (!subjects.contains(kernel)) {
    Entry entry = entryOf(kernel);
    subjects.emplace(kernel, entry.dtype ? Subject(entry.source, *entry.dtype)
                                         : Subject(corpusText(entry.source)));
  }
  return subjects.at(kernel);
}

std::vector<DType> conformance::typesOn(const Stream &stream,
                                        std::vector<DType> types) {
  std::erase_if(types, [&](DType type) {
    return isFloat(type) && !contains(typesOf(stream.device()), type);
  });
  return types;
}

void Trial::onArrays(const Shape &shape, Scene::Rows rows, const Style &style) {
  expectConforms(subject, stream,
                 Scene::ofArrays(signature(), shape, std::move(rows), style),
                 random);
}

void Trial::onLists(const std::vector<MemberStyle> &members, Scene::Rows rows,
                    const Style &style) {
  expectConforms(subject, stream,
                 Scene::ofLists(signature(), members, std::move(rows), style),
                 random);
}

void conformance::addRowTests(const std::string &suite, const std::string &name,
                              const RowKernels &kernels,
                              const std::function<void(Trial &)> &body,
                              Tiles tiles) {
  for (RowKernel kernel : kernels) {
    std::string fullName = name + "_" + nameOf(kernel);
    addDeviceTest(
        suite, fullName,
        [=](Stream &stream) {
          Trial trial = {subjectOf(kernel), stream, Random(suite + fullName)};
          body(trial);
        },
        tiles);
  }
}
