#ifndef TALLY_TOOLS_TALLY_ROWSETTINGS_H
#define TALLY_TOOLS_TALLY_ROWSETTINGS_H

#include "tally/Call.h"
#include "tally/Signature.h"
#include "tools/tally/Arguments.h"

namespace tally::cli {

/// `axis=`, `offsets=` and `each=`, of which a command may give one.
struct RowSettings {
  /// Takes them, unless the kernel has an argument of that name.
  RowSettings(Arguments &arguments, const Signature &signature);

  /// The one that needs arrays and not lists, as in "axis=", if any.
  llvm::StringRef arraySetting() const;

  std::optional<Axes> axes;
  std::optional<std::string> offsets;
  bool each = false;
};

/// The type of the kernel that takes a whole list of these: the narrowest that
/// holds every value. It is f32 for no types. Throws if there is none.
DType joinTypes(llvm::ArrayRef<DType> types);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_ROWSETTINGS_H
