#ifndef TALLY_TOOLS_TALLY_SAMPLECALL_H
#define TALLY_TOOLS_TALLY_SAMPLECALL_H

#include "compiler/jit/Kernel.h"
#include "tools/formats/Tensor.h"
#include "tools/tally/RowSettings.h"

namespace tally::cli {

/// The types that `list=` names, which it takes. Empty for `list=true`.
std::optional<std::vector<DType>> takeListTypes(Arguments &arguments);

/// The call that `tally compile` makes code for. Its arrays are dense, aligned
/// and all of one shape.
class SampleCall {
public:
  /// Takes `shape=` and the row settings.
  SampleCall(Arguments &arguments, const Signature &signature,
             std::optional<std::vector<DType>> listTypes);

  /// For any kernel with that signature's arguments, whatever their types. With
  /// no setting it is the default key, which suits rows of every length.
  VariantKey keyFor(const Signature &signature, bool keepsMemberTypes) const;

  /// Nothing if the settings leave the sizes open.
  std::optional<TileRows> tileRowsFor(const Signature &signature) const;

private:
  bool isList() const { return rows.each || listTypes; }
  Call describe(const Signature &signature) const;
  Call describeInSpace(const Signature &signature) const;
  BoundCall bind(const Signature &signature, bool keepsMemberTypes) const;

  RowSettings rows;
  std::optional<std::vector<DType>> listTypes;
  std::optional<formats::Shape> shape;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_SAMPLECALL_H
