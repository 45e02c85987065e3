#include "compiler/lowering/FromRuntime.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::DType;

// The dialect cannot see the runtime's enumerations, so each has a twin.
static_assert(int(RowKind::List) == int(::tally::RowKind::List));
static_assert(int(Stepping::Strided) == int(::tally::Stepping::Strided));

Type mlir::tally::toType(MLIRContext *context, DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return IntegerType::get(context, 1);
  case DType::F8E4M3FN:
    return Float8E4M3FNType::get(context);
  case DType::F8E5M2:
    return Float8E5M2Type::get(context);
  case DType::F16:
    return Float16Type::get(context);
  case DType::BF16:
    return BFloat16Type::get(context);
  case DType::F32:
    return Float32Type::get(context);
  case DType::F64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, 8 * bytesOf(dtype),
                            kindOf(dtype) == ::tally::DTypeKind::Unsigned
                                ? IntegerType::Unsigned
                                : IntegerType::Signless);
  }
}

/// Makes a bool scalar an f32 that holds 0 or 1.
static void keepFlagAsFloat(KernelOp kernel, unsigned operand) {
  Block &body = *kernel.getBody();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  Type real = b.getF32Type();
  SmallVector<ParameterAttr> parameters = kernel.getParameters();
  parameters[operand] =
      ParameterAttr::get(b.getContext(), parameters[operand].getName(), real,
                         false, false, {}, false);
  auto all = llvm::to_vector_of<Attribute>(parameters);
  unsigned arguments = body.getNumArguments();
  kernel.setInputsAttr(b.getArrayAttr(ArrayRef(all).take_front(arguments)));
  kernel.setOutputsAttr(b.getArrayAttr(ArrayRef(all).drop_front(arguments)));

  if (operand < arguments) {
    Value argument = body.getArgument(operand);
    argument.setType(real);
    auto flag = CastOp::create(b, b.getI1Type(), argument);
    argument.replaceAllUsesExcept(flag, flag);
    return;
  }
  b.setInsertionPoint(body.getTerminator());
  OpOperand &result = body.getTerminator()->getOpOperand(operand - arguments);
  result.set(CastOp::create(b, real, result.get()));
}

void mlir::tally::setRows(KernelOp kernel, const ::tally::RowForm &form,
                          ::tally::SizeClass sizes) {
  for (unsigned operand : form.floatFlags)
    keepFlagAsFloat(kernel, operand);

  MLIRContext *context = kernel.getContext();
  Builder b(context);
  auto convert = [&](DType dtype) { return toType(context, dtype); };
  auto steppings = llvm::map_to_vector(
      form.steppings, [](auto stepping) { return Stepping(stepping); });
  IntegerType offsets;
  if (form.kind == ::tally::RowKind::Segments)
    offsets = cast<IntegerType>(convert(form.offsets));
  SmallVector<Attribute> mixes;
  for (const std::vector<DType> &mix : form.mixes)
    mixes.push_back(b.getTypeArrayAttr(llvm::map_to_vector(mix, convert)));

  auto rows = RowsAttr::get(
      context, RowKind(form.kind), form.rowRank, form.elementRank, steppings,
      offsets, mixes.empty() ? ArrayAttr() : b.getArrayAttr(mixes),
      sizes.lengthBits, sizes.rowBits, sizes.columnBits, sizes.moreColumns);
  kernel.setRowsAttr(rows.isFlat() ? RowsAttr() : rows);
}
