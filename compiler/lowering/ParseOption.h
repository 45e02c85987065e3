#ifndef TALLY_COMPILER_LOWERING_PARSEOPTION_H
#define TALLY_COMPILER_LOWERING_PARSEOPTION_H

#include "dialect/TextLimits.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::tally {

/// Parses `prefix` and then a user's `text` as an attribute. On failure gives
/// null, with one error that says what was `expected`.
template <typename Attr>
Attr parseOption(MLIRContext *context, StringRef text, StringRef expected,
                 StringRef prefix = "") {
  if (std::optional<std::string> limit = findExceededLimit(text)) {
    emitError(UnknownLoc::get(context), "expected ")
        << expected << ", but the text " << *limit;
    return {};
  }
  std::string reason;
  Attribute parsed;
  {
    ScopedDiagnosticHandler keepFirst(context, [&](Diagnostic &diagnostic) {
      if (reason.empty())
        reason = ": " + diagnostic.str();
    });
    parsed = parseAttribute((prefix + text).str(), context);
  }
  auto result = dyn_cast_if_present<Attr>(parsed);
  if (!result)
    emitError(UnknownLoc::get(context), "expected ")
        << expected << ", not " << text << reason;
  return result;
}

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_PARSEOPTION_H
