#ifndef TALLY_RUNTIME_FILE_FORMTEXT_H
#define TALLY_RUNTIME_FILE_FORMTEXT_H

#include "runtime/RowForm.h"

#include <string>
#include <string_view>

namespace tally {

/// Spells all of a form but its alignment, as `tally compile --form` takes it:
/// "grid rowRank=1 steppings=across,strided,across".
std::string formatForm(const RowForm &form);

/// Throws an Error that names the word at fault.
RowForm parseForm(std::string_view text);

} // namespace tally

#endif // TALLY_RUNTIME_FILE_FORMTEXT_H
