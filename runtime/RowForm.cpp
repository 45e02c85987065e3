#include "runtime/RowForm.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace tally {

static unsigned ceilLog2(uint64_t value) {
  return value == 0 ? 0 : std::bit_width(value - 1);
}

SizeClass classifySizes(const RowForm &form, uint64_t rows, uint64_t length,
                        uint64_t columns) {
  constexpr unsigned shortestBits = 2, widestBits = 7;
  SizeClass sizes;
  if (form.kind != RowKind::Grid || form.rowRank == 0)
    return sizes;

  bool hasColumns = std::ranges::count(form.steppings, Stepping::Across) != 0;
  if (hasColumns && columns != 0) {
    sizes.columnBits =
        std::min<unsigned>(std::bit_width(columns) - 1, widestBits);
    sizes.moreColumns = sizes.columnBits < widestBits &&
                        2 * columns >= uint64_t{3} << sizes.columnBits;
  }
  // Rows this short are never cut, so their number does not matter.
  if (ceilLog2(length) <= (hasColumns ? 10 : 13)) {
    sizes.lengthBits = std::max(ceilLog2(length), shortestBits);
    sizes.rowBits = SizeClass::unbounded;
    return sizes;
  }
  for (unsigned bits : {SizeClass::unbounded, 15U, 11U, 6U})
    if (ceilLog2(rows) <= bits)
      sizes.rowBits = bits;
  return sizes;
}

bool suits(const RowForm &code, const RowForm &call) {
  auto allButAlignment = [](const RowForm &form) {
    return std::tie(form.kind, form.rowRank, form.elementRank, form.steppings,
                    form.offsets, form.mixes, form.floatFlags);
  };
  return code.alignment >= call.alignment &&
         allButAlignment(code) == allButAlignment(call);
}

} // namespace tally
