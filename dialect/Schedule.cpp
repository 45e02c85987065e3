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
             << "expected vector, unroll, lane or loop, not '" << keyword
             << "'";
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

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   ArrayRef<Role> step, ArrayRef<Role> edge,
                                   unsigned workers, unsigned groups,
                                   unsigned grain, unsigned /*prefetch*/) {
  auto isVector = [](Role role) { return role == Role::Vector; };
  if (llvm::any_of(step.drop_while(isVector), isVector))
    return emitError() << "the vector bits of a step must be its lowest";
  if (llvm::count(step, Role::Vector) > maxVectorBits)
    return emitError() << "a step has at most " << maxVectorBits
                       << " vector bits";
  if (llvm::any_of(edge, isVector))
    return emitError() << "an edge has no vector bits";
  if (edge.size() > step.size())
    return emitError() << "the edge has " << edge.size()
                       << " bits, more than the step's " << step.size();
  for (ArrayRef<Role> layout : {step, edge})
    if (llvm::count(layout, Role::Unroll) > maxUnrolledBits)
      return emitError() << "a layout unrolls at most " << maxUnrolledBits
                         << " bits";
  if (llvm::count(step, Role::Lane) != llvm::count(edge, Role::Lane))
    return emitError() << "step and edge must have as many lane bits";
  if (llvm::count(step, Role::Lane) && llvm::count(step, Role::Vector))
    return emitError() << "a step has lane bits or vector bits, not both";
  for (auto [name, value] :
       {std::pair("workers", workers), {"groups", groups}, {"grain", grain}})
    if (!llvm::isPowerOf2_32(value))
      return emitError() << name << " must be a power of two, not " << value;
  return success();
}
