#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_STORAGE_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_STORAGE_H

#include "mlir/IR/Block.h"

#include <map>

namespace conformance {

/// Converts between a kernel's types and those in which members are stored, as
/// `tally.cast` does. A stored type is named as in Member.
class Storage {
public:
  uint64_t load(const std::string &stored, mlir::Type type, uint64_t bits);
  uint64_t store(const std::string &stored, mlir::Type type, uint64_t bits);

private:
  struct Casts {
    mlir::Operation *widen = nullptr;
    mlir::Operation *narrow = nullptr;
  };
  const Casts &castsOf(const std::string &stored, mlir::Type type);

  mlir::Block block;
  llvm::DenseMap<mlir::Type, std::map<std::string, Casts>> casts;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_STORAGE_H
