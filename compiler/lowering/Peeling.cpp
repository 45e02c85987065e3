#include "compiler/lowering/Peeling.h"
#include "compiler/lowering/Operands.h"

using namespace mlir;
using namespace mlir::tally;

bool mlir::tally::canPeel(SweepOp sweep, ::tally::Alignment alignment) {
  auto kernel = sweep.getParentOp<KernelOp>();
  if (alignment != ::tally::Alignment::Element ||
      !kernel.getRowsOrFlat().isFlat() || sweep.getInputs().size() != 1 ||
      StateFields(sweep).isOrdered())
    return false;
  unsigned position = cast<BlockArgument>(sweep.getInputs()[0]).getArgNumber();
  auto input = cast<ParameterAttr>(kernel.getInputs()[position]);
  return llvm::all_of(sweep.getOutputs(), [&](Value row) {
    auto result = cast<ParameterAttr>(
        kernel.getOutputs()[row.use_begin()->getOperandNumber()]);
    return result.getInPlace() && result.getName() == input.getName();
  });
}

PeeledRow::PeeledRow(CodeBuilder &b, const Source &whole, Value count)
    : head(b.min(whole.inputs.front().countBeforeMultiple(b, runBytes), count)),
      rest(whole) {
  rest.first = b.add(whole.first, head);
  for (Array &array : llvm::concat<Array>(rest.inputs, rest.outputs))
    array = array.from(b, head).anchored(b).alignedTo(runBytes);
}
