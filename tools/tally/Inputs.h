#ifndef TALLY_TOOLS_TALLY_INPUTS_H
#define TALLY_TOOLS_TALLY_INPUTS_H

#include "tools/formats/TensorFile.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/RowSettings.h"

namespace tally::cli {

/// The words of `tally run`, read and matched to the kernel's arguments. None
/// of this depends on element types.
struct Inputs {
  /// Throws if a file or a setting is missing or unknown, or lists do not pair.
  Inputs(KernelFamily &family, Arguments arguments);

  /// The file whose first tensor picks a library kernel's type.
  const formats::TensorFile &lead() const { return files.at(leadName); }
  std::vector<std::string> paths() const;

  /// By the name of the argument. All hold one tensor, but for those of tensor
  /// arguments if they `areLists`.
  std::map<std::string, formats::TensorFile> files;
  std::map<std::string, std::string> values;
  bool areLists = false;

  std::optional<Axes> axes;
  std::optional<formats::TensorFile> offsets;
  /// Only for lists.
  bool each = false;

private:
  void takeSettings(const Signature &signature, const Arguments &arguments);
  void takeFiles(const Signature &signature,
                 std::vector<formats::TensorFile> given);

  std::string leadName;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_INPUTS_H
