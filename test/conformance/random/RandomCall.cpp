#include "test/conformance/random/RandomCall.h"
#include "test/conformance/harness/StagedScene.h"
#include "test/conformance/programs/Lengths.h"

#include <algorithm>
#include <bit>

using namespace conformance;
using namespace tally;

/// The arguments, then the results.
static std::vector<Parameter> tensorsOf(const Signature &signature) {
  std::vector<Parameter> tensors;
  for (const auto *list : {&signature.arguments, &signature.results})
    for (const Parameter &parameter : *list)
      if (parameter.isTensor)
        tensors.push_back(parameter);
  return tensors;
}

template <typename T>
static T dealt(const std::map<std::string, std::vector<T>> &all,
               const std::string &name, size_t member, const T &otherwise) {
  auto found = all.find(name);
  return found == all.end() ? otherwise
                            : found->second[member % found->second.size()];
}

Scene RandomCall::makeScene(const Signature &signature) const {
  std::vector<Parameter> tensors = tensorsOf(signature);
  std::vector<MemberStyle> members;
  for (size_t i = 0; i < shapes.size(); ++i) {
    MemberStyle &member = members.emplace_back(MemberStyle{shapes[i]});
    for (const Parameter &tensor : tensors) {
      member.tensors.push_back(dealt(layouts, tensor.name, i, Layout()));
      member.types.push_back(dealt(storedTypes, tensor.name, i, tensor.dtype));
    }
    // One argument must have the whole shape.
    member.tensors.front().broadcast.clear();
  }
  Style ofArrays = style;
  if (!hasLists)
    ofArrays.tensors = members.front().tensors;
  Scene scene =
      hasLists ? Scene::ofLists(signature, members, rows, style)
               : Scene::ofArrays(signature, shapes.front(), rows, ofArrays);
  Random random(dataSeed);
  fill(scene, random, mix);
  return scene;
}

/// Up to 2^bits or just past it, with each magnitude as likely as any other.
static uint64_t randomSize(Random &random, unsigned leastBits, unsigned bits) {
  uint64_t power = uint64_t(1) << random.between(leastBits, bits);
  if (random.oneIn(3))
    return power + random.between(0, 2) - 1;
  uint64_t size = random.between(power / 2 + 1, power);
  // Only whole vectors make a grid aligned.
  return size > 16 && random.oneIn(2) ? size / 16 * 16 : size;
}

/// The interpreter has time for few rows that are long enough to need many
/// groups.
static unsigned randomBits(Random &random) {
  if (random.oneIn(12))
    return random.oneIn(12) ? 18 : random.between(14, 16);
  return random.between(11, 13);
}

/// Of about 2^bits elements, if it has any.
static Shape randomShape(Random &random, size_t rank, unsigned bits) {
  Shape shape;
  while (shape.size() < rank) {
    bool isLast = shape.size() + 1 == rank;
    // One long axis would leave the others of a deep shape no room.
    unsigned most = isLast || rank < 4 ? bits : std::min(bits, 3U);
    shape.push_back(randomSize(random, isLast ? bits : 0, most));
    bits -= std::min<unsigned>(bits, std::bit_width(shape.back() / 2));
  }
  if (rank != 0 && random.oneIn(20))
    shape.back() = 0;
  random.shuffle(shape);
  return shape;
}

static std::vector<size_t> someAxes(Random &random, size_t rank,
                                    unsigned chances) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < rank; ++axis)
    if (random.oneIn(chances))
      axes.push_back(axis);
  random.shuffle(axes);
  return axes;
}

static Layout randomStart(Random &random) {
  return {.start = random.oneIn(2) ? Start::Aligned : random.pick(starts)};
}

static Layout randomLayout(Random &random, size_t rank) {
  if (random.oneIn(3))
    return {};
  return {.innermost = someAxes(random, rank, 2),
          .flipped = someAxes(random, rank, 4),
          .repeated = someAxes(random, rank, 10),
          .broadcast = someAxes(random, rank, 6),
          .step = random.pick({1U, 1U, 1U, 1U, 2U, 3U}),
          .padding = random.pick({0U, 0U, 0U, 1U, 8U, 16U}),
          .start = randomStart(random).start};
}

/// Whether a member may be stored as `narrow` under `wide`, by rule 6.
static bool convertsExactly(DType narrow, DType wide) {
  if (isFloat(narrow) != isFloat(wide) || narrow == wide)
    return narrow == wide;
  if (narrow == DType::Bool)
    return true;
  return bytesOf(narrow) < bytesOf(wide) &&
         (kindOf(narrow) != DTypeKind::Signed ||
          kindOf(wide) == DTypeKind::Signed);
}

namespace {

class CallMaker {
public:
  CallMaker(Random &random, const Signature &signature, Types types)
      : random(random), signature(signature), types(types) {
    call.style = Style::choose(random);
    call.style.flagType =
        random.pick({DType::Bool, DType::Bool, DType::U8, DType::F32});
  }

  void makeFlat();
  void makeGrid(bool isWhole);
  void makeSegments();
  void makeLists(const Scene::Rows &rows);

  std::vector<RandomCall> calls;

private:
  /// Draws `kinds` layouts for each tensor, which may be the same for all.
  void drawLayouts(unsigned kinds, const std::function<Layout()> &draw);
  /// Dense, or else any.
  void drawLayoutsOfRank(unsigned kinds, size_t rank);
  void drawStoredTypes();
  Array drawLengths(size_t least);
  void add(std::vector<Shape> shapes, bool isSpecial);

  Random &random;
  const Signature &signature;
  Types types;
  RandomCall call;
};

} // namespace

void CallMaker::add(std::vector<Shape> shapes, bool isSpecial) {
  using enum Flavour;
  call.shapes = std::move(shapes);
  call.dataSeed = random.bits();
  if (isSpecial)
    call.mix = {Special, random.pick({Special, Needle, Constant, Ties})};
  else
    call.mix = {random.pick({Wide, Wide, Tame, Needle}),
                random.pick({Wide, Tame, Needle, Needle, Sparse, Ties})};
  calls.push_back(call);
}

void CallMaker::drawLayouts(unsigned kinds,
                            const std::function<Layout()> &draw) {
  bool areAlike = random.oneIn(2);
  std::vector<Layout> layouts(kinds);
  for (const Parameter &tensor : tensorsOf(signature)) {
    if (!areAlike || call.layouts.empty())
      std::ranges::generate(layouts, draw);
    call.layouts.emplace(tensor.name, layouts);
  }
}

void CallMaker::drawLayoutsOfRank(unsigned kinds, size_t rank) {
  if (random.oneIn(3))
    return;
  drawLayouts(kinds, [&] { return randomLayout(random, rank); });
  call.style.perRow = randomLayout(random, rank);
  call.style.perRow.broadcast.clear();
}

void CallMaker::makeFlat() {
  if (random.oneIn(2)) {
    drawLayouts(1, [&] { return randomStart(random); });
    call.style.perRow = randomStart(random);
  }
  add({{random.between(0, 2)}}, /*isSpecial=*/true);
  add({{randomSize(random, 2, 7)}}, /*isSpecial=*/true);
  add({{randomSize(random, 6, 11)}}, /*isSpecial=*/random.oneIn(2));
  unsigned bits = randomBits(random);
  add({{randomSize(random, bits, bits)}}, /*isSpecial=*/false);
}

void CallMaker::makeGrid(bool isWhole) {
  size_t rank = random.oneIn(40) ? 0 : random.pick({1, 2, 2, 2, 2, 3, 3, 4, 5});
  if (!isWhole) {
    std::vector<size_t> axes = someAxes(random, rank, 2);
    if (rank > 1 && rank < 4 && !random.oneIn(3))
      axes = {random.between(0, rank - 1)};
    Axes &over = call.rows.emplace<Axes>();
    for (size_t axis : axes)
      over.axes.push_back(random.oneIn(2) ? axis : axis - rank);
  }
  drawLayoutsOfRank(1, rank);
  unsigned bits = random.oneIn(4) ? random.between(2, 10) : randomBits(random);
  Shape shape = randomShape(random, rank, bits);
  add({shape}, /*isSpecial=*/false);
  if (bits <= 12)
    add({shape}, /*isSpecial=*/true);
}

Array CallMaker::drawLengths(size_t least) {
  size_t count = std::max<size_t>(least, randomSize(random, 0, 7));
  switch (random.between(0, 3)) {
  case 0:
    return tinyLengths(random, count, random.pick({1, 5, 40}));
  case 1:
    return lengthsAroundPowers(random, 1 << random.between(2, 9));
  case 2:
    return paretoLengths(random, count, 3000);
  default:
    Array lengths = tinyLengths(random, count % 8 + least, 70);
    unsigned bits = randomBits(random);
    lengths.push_back(randomSize(random, bits, bits));
    lengths.push_back(randomSize(random, 0, 11));
    random.shuffle(lengths);
    return lengths;
  }
}

void CallMaker::makeSegments() {
  size_t rank = random.pick({1, 1, 2});
  drawLayoutsOfRank(1, rank);
  DType dtype = random.pick({DType::I32, DType::U32, DType::I64, DType::U64});
  for (bool isSpecial : {true, false}) {
    Cuts cuts = cutsOf(drawLengths(0), random.pick({0, 0, 3, 1100}), dtype);
    uint64_t count = cuts.offsets.back() + random.pick({0, 0, 9});
    call.rows = cuts;
    add({rank == 1 ? Shape{count} : Shape{count / 7 + 2, 7}}, isSpecial);
  }
}

/// Each mix of types is another sweep to compile, so there are two at most.
void CallMaker::drawStoredTypes() {
  // A result would take on the type of the argument under it.
  bool takesIntegers =
      std::holds_alternative<Each>(call.rows) && !call.style.resultsOnArguments;
  unsigned mixes = random.between(1, 2);
  auto draw = [&](const Parameter &tensor, bool isWritten) {
    bool isInteger =
        takesIntegers && !isWritten && isFloat(tensor.dtype) && random.oneIn(4);
    std::vector<DType> choices;
    for (const DTypeInfo &info : dtypes)
      if (isInteger ? !isFloat(info.dtype)
                    : convertsExactly(info.dtype, tensor.dtype) &&
                          (!isFloat(info.dtype) || contains(types, info.dtype)))
        choices.push_back(info.dtype);
    for (unsigned mix = 0; mix < mixes; ++mix)
      call.storedTypes[tensor.name].push_back(random.pick(choices));
  };
  for (size_t i = 0; i < signature.arguments.size(); ++i)
    if (signature.arguments[i].isTensor)
      draw(signature.arguments[i],
           std::ranges::count(signature.results, i, &Parameter::inPlaceOf));
  for (const Parameter &result : signature.results)
    if (result.isTensor && !result.inPlaceOf)
      draw(result, /*isWritten=*/true);
}

void CallMaker::makeLists(const Scene::Rows &rows) {
  call.rows = rows;
  call.hasLists = true;
  size_t rank = random.pick({1, 1, 2, 3});
  drawLayoutsOfRank(random.pick({1, 3}), rank);
  if (random.oneIn(2))
    drawStoredTypes();
  // The same members with other data: other members might need other code.
  std::vector<Shape> shapes;
  if (!random.oneIn(40))
    for (uint64_t length : drawLengths(2))
      shapes.push_back(rank == 1 || random.oneIn(2)
                           ? Shape{length}
                           : randomShape(random, random.between(0, rank),
                                         std::bit_width(length / 2)));
  add(shapes, /*isSpecial=*/false);
  add(shapes, /*isSpecial=*/true);
}

std::vector<RandomCall> conformance::randomCalls(Random &random,
                                                 const Signature &signature,
                                                 Types types,
                                                 bool prefersLists) {
  CallMaker maker(random, signature, types);
  uint64_t kind = random.between(0, 12);
  if (prefersLists ? !random.oneIn(5) : random.oneIn(7))
    maker.makeLists(random.oneIn(prefersLists ? 4 : 2) ? Scene::Rows(Each())
                                                       : Whole());
  else if (kind < 5)
    maker.makeFlat();
  else if (kind < 11)
    maker.makeGrid(/*isWhole=*/random.oneIn(5));
  else
    maker.makeSegments();
  return std::move(maker.calls);
}
