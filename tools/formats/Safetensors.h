// The .safetensors format: the size of a JSON header, the header, the data.

#ifndef TALLY_TOOLS_FORMATS_SAFETENSORS_H
#define TALLY_TOOLS_FORMATS_SAFETENSORS_H

#include "tools/formats/TensorFile.h"

#include "llvm/Support/raw_ostream.h"

namespace tally::formats {

bool isSafetensors(llvm::StringRef contents);

/// Copies no elements.
TensorFile parseSafetensors(const Bytes &bytes);

/// `metadata` is JSON text, or empty.
void writeSafetensors(llvm::raw_ostream &stream, std::vector<Tensor> tensors,
                      llvm::StringRef metadata);

} // namespace tally::formats

#endif // TALLY_TOOLS_FORMATS_SAFETENSORS_H
