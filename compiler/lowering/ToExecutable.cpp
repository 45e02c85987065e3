#include "compiler/lowering/ToExecutable.h"
#include "compiler/lowering/FromRuntime.h"
#include "compiler/lowering/Function.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tally;
using ::tally::DType;
using ::tally::DTypeKind;
using ::tally::Term;

static_assert(::tally::leafSize == 1U << leafBits);

static DType getDType(ParameterAttr parameter) {
  Type type = getElementTypeOrSelf(parameter.getType());
  return llvm::find_if(::tally::dtypes,
                       [&](const ::tally::DTypeInfo &info) {
                         return getSignless(toType(type.getContext(),
                                                   info.dtype)) == type &&
                                (info.kind == DTypeKind::Unsigned) ==
                                    parameter.getIsUnsigned();
                       })
      ->dtype;
}

static uint64_t getBits(TypedAttr value) {
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(value).getValue().getZExtValue();
}

::tally::Signature mlir::tally::getSignature(KernelOp kernel) {
  ::tally::Signature signature;
  signature.name = kernel.getSymName();
  auto convert = [&](ParameterAttr parameter) {
    ::tally::Parameter result;
    result.name = parameter.getName().str();
    result.dtype = getDType(parameter);
    result.isTensor = isRowType(parameter.getType());
    result.isNonNegative = parameter.getIsNonNegative();
    if (TypedAttr value = parameter.getDefaultValue())
      result.defaultBits = getBits(value);
    for (auto [position, argument] : llvm::enumerate(signature.arguments))
      if (parameter.getInPlace() && argument.name == result.name)
        result.inPlaceOf = position;
    return result;
  };
  for (auto input : kernel.getInputs().getAsRange<ParameterAttr>())
    signature.arguments.push_back(convert(input));
  for (auto [argument, value] :
       llvm::zip(signature.arguments, kernel.getBody()->getArguments()))
    argument.isUnread = argument.isTensor && value.use_empty();
  for (auto output : kernel.getOutputs().getAsRange<ParameterAttr>())
    signature.results.push_back(convert(output));
  return signature;
}

static Term::Kind getKind(Fact fact) {
  switch (fact) {
  case Fact::Count:
    return Term::Kind::Count;
  case Fact::First:
    return Term::Kind::First;
  case Fact::Length:
    return Term::Kind::Length;
  case Fact::Scratch:
    return Term::Kind::Scratch;
  case Fact::StatesIn:
    return Term::Kind::StatesIn;
  case Fact::StateCount:
    return Term::Kind::StateCount;
  case Fact::StateOut:
    return Term::Kind::StateOut;
  case Fact::Rows:
    return Term::Kind::Rows;
  case Fact::Offsets:
    return Term::Kind::Offsets;
  case Fact::Table:
    return Term::Kind::Table;
  case Fact::Status:
    return Term::Kind::Status;
  case Fact::Extent:
    return Term::Kind::Extent;
  case Fact::Stride:
    return Term::Kind::Stride;
  case Fact::ArgumentAddress:
    return Term::Kind::ArgumentAddress;
  case Fact::ArgumentBits:
    return Term::Kind::ArgumentBits;
  case Fact::ResultAddress:
    return Term::Kind::ResultAddress;
  }
  llvm_unreachable("every fact has a term");
}

using TermIds = DenseMap<Value, ::tally::TermId>;

static std::optional<Term> getTerm(Operation *op, const TermIds &ids) {
  auto apply = [&](Term::Kind kind) {
    return [&, kind](auto) {
      return Term{kind, ids.at(op->getOperands().front()),
                  ids.at(op->getOperands().back())};
    };
  };
  return TypeSwitch<Operation *, std::optional<Term>>(op)
      .Case([](arith::ConstantIntOp constant) {
        return Term{Term::Kind::Constant, getBits(constant.getValue())};
      })
      .Case([](QueryOp query) {
        return Term{getKind(query.getFact()), query.getPosition().value_or(0)};
      })
      .Case([&](RelayMemoryOp memory) {
        return Term{Term::Kind::Relay, ids.at(memory.getBytes())};
      })
      .Case<arith::AddIOp>(apply(Term::Kind::Add))
      .Case<arith::MulIOp>(apply(Term::Kind::Mul))
      .Case<arith::CeilDivUIOp>(apply(Term::Kind::CeilDiv))
      .Case<arith::MaxUIOp>(apply(Term::Kind::Max))
      .Case<arith::AndIOp>(apply(Term::Kind::And))
      .Case<arith::OrIOp>(apply(Term::Kind::Or))
      .Case<CeilPowerOfTwoOp>(apply(Term::Kind::CeilPowerOfTwo))
      .Default(std::nullopt);
}

static ::tally::Launch getLaunch(LaunchOp op, const TermIds &ids,
                                 std::vector<std::string> &functions) {
  StringRef name = op.getFunction().getLeafReference();
  ::tally::Launch launch;
  launch.function = llvm::find(functions, name) - functions.begin();
  if (launch.function == functions.size())
    functions.emplace_back(name);
  launch.threadsPerGroup = op.getThreads();
  launch.groups = ids.at(op.getGroups());
  for (Value argument : op.getArguments())
    launch.arguments.push_back(ids.at(argument));
  return launch;
}

static LogicalResult convertPlan(PlanOp op, ::tally::Plan &plan,
                                 std::vector<std::string> &functions) {
  TermIds ids;
  for (Operation &step : op.getOps()) {
    if (auto launch = dyn_cast<LaunchOp>(step)) {
      plan.launches.push_back(getLaunch(launch, ids, functions));
    } else if (auto require = dyn_cast<RequireOp>(step)) {
      plan.guard = ids.at(require.getGuard());
      plan.scratchBytes = ids.at(require.getScratchBytes());
    } else if (std::optional<Term> term = getTerm(&step, ids)) {
      ids[step.getResult(0)] = plan.terms.size();
      plan.terms.push_back(*term);
    } else {
      return step.emitOpError("is not something that the runtime evaluates");
    }
  }
  return success();
}

static ::tally::Plan &getPlan(::tally::Variant &variant, PlanKind kind) {
  if (kind == PlanKind::Whole)
    return variant.whole;
  ::tally::PiecePlans &pieces = variant.pieces.value();
  return kind == PlanKind::Subtree ? pieces.subtree
         : kind == PlanKind::Merge ? pieces.merge
                                   : pieces.finish;
}

FailureOr<::tally::Variant> mlir::tally::getVariant(ProgramOp program,
                                                    std::string code) {
  ::tally::Variant variant;
  variant.code = std::move(code);
  if (auto passes = program->getAttrOfType<IntegerAttr>(passesAttrName))
    variant.passes = passes.getInt();
  if (unsigned bytes = program.getStateBytes())
    variant.pieces.emplace().stateBytes = bytes;
  for (PlanOp plan : program.getOps<PlanOp>())
    if (failed(convertPlan(plan, getPlan(variant, plan.getKind()),
                           variant.functions)))
      return failure();
  return variant;
}
