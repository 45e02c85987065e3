#ifndef TALLY_COMPILER_TARGETS_TILE_POPLAR_HELPERS_H
#define TALLY_COMPILER_TARGETS_TILE_POPLAR_HELPERS_H

#include "compiler/targets/tile/poplar/Syntax.h"

namespace mlir::tally::poplar {

/// Calls to functions that C++ lacks, and the definitions of those called.
class Helpers {
public:
  Expr bitCast(Type to, const Expr &value);
  /// On floats, as `arith.minimumf` and `arith.maximumf`.
  Expr minimum(const Expr &a, const Expr &b);
  Expr maximum(const Expr &a, const Expr &b);

  void writeDefinitions(raw_ostream &os) const;

private:
  bool usesBitCast = false, usesMinimum = false, usesMaximum = false;
};

} // namespace mlir::tally::poplar

#endif // TALLY_COMPILER_TARGETS_TILE_POPLAR_HELPERS_H
