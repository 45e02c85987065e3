#ifndef TALLY_TOOLS_FORMATS_BITS_H
#define TALLY_TOOLS_FORMATS_BITS_H

#include "tally/DType.h"

#include "llvm/ADT/APFloat.h"

namespace tally {

inline unsigned widthOf(DType dtype) { return bytesOf(dtype) * 8; }

inline const llvm::fltSemantics &semanticsOf(DType dtype) {
  switch (dtype) {
  case DType::F8E4M3FN:
    return llvm::APFloat::Float8E4M3FN();
  case DType::F8E5M2:
    return llvm::APFloat::Float8E5M2();
  case DType::F16:
    return llvm::APFloat::IEEEhalf();
  case DType::BF16:
    return llvm::APFloat::BFloat();
  case DType::F32:
    return llvm::APFloat::IEEEsingle();
  case DType::F64:
    return llvm::APFloat::IEEEdouble();
  default:
    llvm_unreachable("not a float type");
  }
}

} // namespace tally

#endif // TALLY_TOOLS_FORMATS_BITS_H
