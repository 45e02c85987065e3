#include "dialect/Syntax.h"

using namespace mlir;
using namespace mlir::tally;

/// Bounds that keep the generated code and a step's counters small.
static constexpr unsigned maxStepBits = 14;
static constexpr unsigned maxUnrolledBits = 8;
static constexpr unsigned maxVectorBits = 6;

FailureOr<SmallVector<Role>> tally::parseLayout(AsmParser &parser) {
  SmallVector<Role> layout;
  auto parseRun = [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    StringRef keyword;
    unsigned bits = 0;
    if (parser.parseKeyword(&keyword) || parser.parseInteger(bits))
      return failure();
    std::optional<Role> role = symbolizeRole(keyword);
    if (!role)
      return parser.emitError(location)
             << "expected vector, unroll, lane, loop or worker, not '"
             << keyword << "'";
    if (layout.size() + bits > maxStepBits)
      return parser.emitError(location)
             << "a layout has at most " << maxStepBits << " bits";
    layout.append(bits, *role);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseRun))
    return failure();
  return layout;
}

void tally::printLayout(AsmPrinter &printer, ArrayRef<Role> layout) {
  printer << '[';
  llvm::ListSeparator separator;
  while (!layout.empty()) {
    Role role = layout.front();
    size_t bits =
        layout.take_while([&](Role next) { return next == role; }).size();
    printer << StringRef(separator) << stringifyRole(role) << ' ' << bits;
    layout = layout.drop_front(bits);
  }
  printer << ']';
}

FailureOr<SmallVector<LayoutAttr>> tally::parseLayouts(AsmParser &parser) {
  SmallVector<LayoutAttr> layouts;
  auto parseOne = [&]() -> ParseResult {
    FailureOr<SmallVector<Role>> roles = parseLayout(parser);
    if (succeeded(roles))
      layouts.push_back(LayoutAttr::get(parser.getContext(), *roles));
    return LogicalResult(roles);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseOne))
    return failure();
  return layouts;
}

void tally::printLayouts(AsmPrinter &printer, ArrayRef<LayoutAttr> layouts) {
  printer << '[';
  llvm::interleaveComma(layouts, printer, [&](LayoutAttr layout) {
    printLayout(printer, layout.getRoles());
  });
  printer << ']';
}

using EmitError = function_ref<InFlightDiagnostic()>;

static ArrayRef<Role> dropRun(ArrayRef<Role> layout, Role role) {
  return layout.drop_while([&](Role next) { return next == role; });
}

static LogicalResult verifyStep(EmitError emitError, ArrayRef<Role> step,
                                ArrayRef<Role> rows) {
  if (llvm::is_contained(dropRun(step, Role::Vector), Role::Vector))
    return emitError() << "the vector bits of a step must be its lowest";
  if (llvm::is_contained(step, Role::Worker))
    return emitError() << "only the bits of rows can select a worker";
  size_t vectorBits = llvm::count(step, Role::Vector);
  if (std::max<size_t>(vectorBits, llvm::count(rows, Role::Vector)) >
      maxVectorBits)
    return emitError() << "a step has at most " << maxVectorBits
                       << " vector bits";
  if (llvm::count(step, Role::Unroll) > maxUnrolledBits)
    return emitError() << "a layout unrolls at most " << maxUnrolledBits
                       << " bits";
  if (vectorBits != 0 && llvm::is_contained(step, Role::Lane))
    return emitError() << "a step has lane bits or vector bits, not both";
  if (vectorBits != 0 && llvm::is_contained(rows, Role::Vector))
    return emitError() << "vectors hold elements or rows, not both";
  return success();
}

LogicalResult ScheduleAttr::verify(EmitError emitError, ArrayRef<Role> step,
                                   ArrayRef<Role> edge, unsigned workers,
                                   unsigned groups, unsigned grain,
                                   unsigned /*prefetch*/, ArrayRef<Role> rows,
                                   ArrayRef<LayoutAttr> tiers, unsigned weight,
                                   bool /*finite*/, bool /*relay*/,
                                   unsigned streams, unsigned /*bypass*/,
                                   bool /*screen*/) {
  if (failed(verifyStep(emitError, step, rows)) ||
      failed(verifyStep(emitError, edge, rows)))
    return failure();
  if (edge.size() > step.size())
    return emitError() << "the edge has " << edge.size()
                       << " bits, more than the step's " << step.size();
  size_t laneBits = llvm::count(step, Role::Lane);
  if (size_t(llvm::count(edge, Role::Lane)) != laneBits)
    return emitError() << "step and edge must have as many lane bits";
  if (!dropRun(dropRun(dropRun(rows, Role::Vector), Role::Lane), Role::Worker)
           .empty())
    return emitError() << "the bits of rows select a vector, then a lane, then "
                          "a worker";
  for (LayoutAttr tier : tiers) {
    if (failed(verifyStep(emitError, tier.getRoles(), rows)))
      return failure();
    if (size_t(llvm::count(tier.getRoles(), Role::Lane)) > laneBits)
      return emitError() << "a tier has no more lane bits than the step";
  }
  for (auto [name, value] : {std::pair("workers", workers),
                             {"groups", groups},
                             {"grain", grain},
                             {"weight", weight},
                             {"streams", streams}})
    if (!llvm::isPowerOf2_32(value))
      return emitError() << name << " must be a power of two, not " << value;
  return success();
}
