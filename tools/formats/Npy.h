// NumPy's .npy format, versions 1 to 3.

#ifndef TALLY_TOOLS_FORMATS_NPY_H
#define TALLY_TOOLS_FORMATS_NPY_H

#include "tools/formats/TensorFile.h"

#include "llvm/Support/raw_ostream.h"

namespace tally::formats {

bool isNpy(llvm::StringRef contents);

/// Copies no elements.
TensorFile parseNpy(const Bytes &bytes, llvm::StringRef name);

constexpr bool npyCanHold(DType dtype) {
  return dtype != DType::BF16 && dtype != DType::F8E4M3FN &&
         dtype != DType::F8E5M2;
}

void writeNpy(llvm::raw_ostream &stream, const Tensor &tensor);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_NPY_H
