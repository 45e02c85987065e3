#include "tools/tally/SampleCall.h"

#include "tools/formats/Text.h"
#include "tools/tally/ResultViews.h"

#include "llvm/ADT/StringExtras.h"

using namespace tally::formats;

namespace tally::cli {

/// Stands for a size that the settings leave open.
static constexpr uint64_t anyExtent = 1024;

static Shape parseShape(llvm::StringRef text) {
  Shape shape;
  uint64_t elements = 1;
  for (llvm::StringRef word : llvm::split(text, ',')) {
    if (word.getAsInteger(10, shape.emplace_back()))
      fail("shape= takes sizes such as 1024,768, not {0}", quote(text));
    elements = llvm::SaturatingMultiply(elements, shape.back());
  }
  withContext("shape=", [&] { checkRank(shape.size()); });
  if (elements > std::numeric_limits<int64_t>::max() / bytesOf(DType::I64))
    fail("shape={0} is too large to address", text);
  return shape;
}

std::optional<std::vector<DType>> takeListTypes(Arguments &arguments) {
  std::optional<std::string> text = arguments.take("list");
  if (!text)
    return std::nullopt;
  std::vector<DType> types;
  if (*text != "true")
    for (llvm::StringRef name : llvm::split(*text, ','))
      types.push_back(withContext("list", [&] { return parseDType(name); }));
  return types;
}

SampleCall::SampleCall(Arguments &arguments, const Signature &signature,
                       std::optional<std::vector<DType>> listTypes)
    : rows(arguments, signature), listTypes(std::move(listTypes)) {
  if (std::optional<std::string> text = arguments.take("shape"))
    shape = parseShape(*text);
  if (rows.axes && !shape)
    fail("axis= needs shape=, such as shape=1024,768");
  if (this->listTypes && (signature.space || !rows.arraySetting().empty()))
    fail("{0} is for arrays, so it does not go with list=",
         signature.space ? signature.name : rows.arraySetting());
}

Call SampleCall::describeInSpace(const Signature &signature) const {
  const IterationSpace &space = *signature.space;
  Shape extents;
  for (int64_t extent : space.extents)
    extents.push_back(extent == IterationSpace::none ? anyExtent : extent);
  if (shape && shape->size() != extents.size())
    fail("shape= needs a size for each axis of {0}, which has {1}",
         signature.name, extents.size());
  Call call;
  for (auto [argument, axes] :
       llvm::zip(llvm::ArrayRef(signature.arguments)
                     .drop_back(space.passedExtents.size()),
                 space.operandAxes)) {
    View view{.dtype = argument.dtype, .shape = {}};
    for (int64_t axis : axes)
      view.shape.push_back(
          axis == IterationSpace::none ? 1 : shape.value_or(extents)[axis]);
    call.arguments.emplace_back(std::move(view));
  }
  return call;
}

Call SampleCall::describe(const Signature &signature) const {
  Call call;
  for (const Parameter &argument : signature.arguments) {
    View view{.dtype = argument.dtype,
              .shape = shape.value_or(Shape{anyExtent})};
    if (!argument.isTensor) {
      call.arguments.emplace_back(Scalar{argument.dtype});
    } else if (!isList()) {
      call.arguments.emplace_back(view);
    } else if (!listTypes || listTypes->empty()) {
      call.arguments.emplace_back(List{view, view});
    } else {
      List list;
      for (DType dtype : *listTypes)
        list.emplace_back(view).dtype = dtype;
      call.arguments.emplace_back(list);
    }
  }
  if (rows.axes)
    call.rows = *rows.axes;
  else if (rows.each)
    call.rows = Each{};
  else if (rows.offsets)
    call.rows =
        Segments{{.dtype = withContext(
                      "offsets", [&] { return parseDType(*rows.offsets); }),
                  .shape = {anyExtent + 1}}};
  return call;
}

BoundCall SampleCall::bind(const Signature &signature,
                           bool keepsMemberTypes) const {
  Call call =
      signature.space ? describeInSpace(signature) : describe(signature);
  addResults(signature, call, keepsMemberTypes);
  BoundCall bound;
  bindInto(bound, signature, call, *openCpu(1), {.isSample = true});
  return bound;
}

VariantKey SampleCall::keyFor(const Signature &signature,
                              bool keepsMemberTypes) const {
  if (!shape && !isList() && !rows.offsets && !signature.space)
    return {};
  BoundCall call = bind(signature, keepsMemberTypes);
  unsigned rowRank = call.form.rowRank;
  uint64_t columns = rowRank == 0 ? 1 : call.extents[rowRank - 1];
  return {call.form, classifySizes(call.form, call.rows, call.count, columns)};
}

std::optional<TileRows>
SampleCall::tileRowsFor(const Signature &signature) const {
  if (isList() || rows.offsets)
    fail("a plan for tiles depends on the length of every row, so compile "
         "takes neither lists nor offsets= for them; run does");
  if (!shape &&
      (!signature.space ||
       llvm::is_contained(signature.space->extents, IterationSpace::none)))
    return std::nullopt;
  BoundCall bound = bind(signature, /*keepsMemberTypes=*/false);
  return TileRows(bound.count, bound.rows);
}

} // namespace tally::cli
