#ifndef TALLY_COMPILER_TARGETS_TILE_CODELETBUILDER_H
#define TALLY_COMPILER_TARGETS_TILE_CODELETBUILDER_H

#include "compiler/lowering/Function.h"
#include "compiler/targets/tile/TiledKernel.h"

namespace mlir::tally {

/// Builds a function whose arguments are the fields of a vertex.
class CodeletBuilder : public FunctionBuilder {
public:
  CodeletBuilder(KernelOp kernel, ProgramOp program, StringRef name,
                 bool isMultiVertex);

  Value addField(Binding binding, StringRef name, Access access, Type type);
  Value addConstant(Binding::Kind kind, StringRef name, unsigned bits);
  Array addArray(Binding binding, StringRef name, Access access, Type element,
                 unsigned alignment);
  /// One array for each field of a state, with at least a word for a slot.
  Arrays addStates(Binding::Kind kind, StringRef name, Access access,
                   const StateFields &state, unsigned stage = 0);

  /// Drops dead code and unused fields, and gives the codelet's position.
  unsigned finish(TiledKernel &tiled);

private:
  Value loadArgument(BlockArgument argument) override;
  Values loadMerged(MergeOp merge) override;
  Value getLength() override;
  Array getScalarResult(unsigned position) override;

  struct Member {
    Binding binding;
    std::string name;
    Access access;
  };
  SmallVector<Member> members;
  bool isMultiVertex;
};

StringRef getName(ArrayAttr parameters, unsigned position);

} // namespace mlir::tally

#endif // TALLY_COMPILER_TARGETS_TILE_CODELETBUILDER_H
