#include "compiler/lowering/Array.h"
#include "compiler/targets/tile/Passes.h"
#include "dialect/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tally {
#define GEN_PASS_DEF_CONVERTCODELETSTOHOST
#include "compiler/targets/tile/Passes.h.inc"
} // namespace mlir::tally

using namespace mlir;
using namespace mlir::tally;

namespace {

/// Gives a codelet the calling convention of a CodeletFunction.
class CodeletConverter {
public:
  explicit CodeletConverter(func::FuncOp codelet)
      : codelet(codelet),
        b(codelet.getLoc(), &codelet.front(), codelet.front().begin()) {}

  void convert(bool checking) {
    SmallVector<Operation *> body;
    codelet.getBody().walk([&](Operation *op) { body.push_back(op); });

    Block &entry = codelet.front();
    unsigned fields = entry.getNumArguments();
    Type word = b.getI64Type();
    Value words = entry.addArgument(word, b.getLoc());
    worker = entry.addArgument(word, b.getLoc());
    context = entry.addArgument(word, b.getLoc());
    hook = entry.addArgument(b.getFunctionType({word, word, word, word}, word),
                             b.getLoc());
    for (BlockArgument field : entry.getArguments().take_front(fields))
      replaceField(field, loadWord(words, b.word(field.getArgNumber())));

    for (Operation *op : body) {
      b.setInsertionPoint(op);
      if (checking)
        checkIfAccess(op);
      replaceIfOurs(op);
    }
    entry.eraseArguments(0, fields);
    codelet.removeArgAttrsAttr();
    codelet.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
    codelet->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  }

private:
  Value loadWord(Value address, Value index) {
    return Array::at(b, address, b.getI64Type(), sizeof(uint64_t))
        .load(b, index);
  }

  void replaceField(Value field, Value word) {
    Type type = field.getType();
    if (isa<SpansType>(type))
      spanTables[field] = word;
    else if (isa<MemRefType>(type))
      field.replaceAllUsesWith(ViewOp::create(b, type, word));
    else
      field.replaceAllUsesWith(b.resize(word, type));
  }

  void replaceIfOurs(Operation *op) {
    Values results;
    if (isa<IdOp>(op)) {
      results = {worker};
    } else if (auto count = dyn_cast<SpanCountOp>(op)) {
      results = {loadWord(spanTables.at(count.getSpans()), b.word(0))};
    } else if (auto span = dyn_cast<SpanOp>(op)) {
      Value table = spanTables.at(span.getSpans());
      Value entry = b.mul(span.getPosition(), 2);
      Value address = loadWord(table, b.add(entry, 1));
      results = {ViewOp::create(b, span.getArray().getType(), address),
                 loadWord(table, b.add(entry, 2))};
    } else {
      return;
    }
    op->replaceAllUsesWith(results);
    op->erase();
  }

  void checkIfAccess(Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<memref::LoadOp, vector::LoadOp>(
            [&](auto load) { check(op, load.getType(), /*isStore=*/false); })
        .Case<memref::StoreOp, vector::StoreOp>([&](auto) {
          check(op, op->getOperand(0).getType(), /*isStore=*/true);
        });
  }

  /// The last two operands of each access are its array and its index.
  void check(Operation *access, Type moved, bool isStore) {
    OpOperand &array = access->getOpOperands().drop_back().back();
    OpOperand &index = access->getOpOperands().back();
    Type type = array.get().getType();
    Value position = arith::IndexCastOp::create(b, b.getI64Type(), index.get());
    Value address = b.add(array.get().getDefiningOp<ViewOp>().getAddress(),
                          b.mul(position, getByteWidth(type)));
    Values arguments = {context, address,
                        b.word(getSlots(moved) * getByteWidth(type)),
                        b.word(isStore)};
    Value allowed =
        func::CallIndirectOp::create(b, hook, arguments).getResult(0);
    array.set(ViewOp::create(b, type, allowed));
    index.set(arith::ConstantIndexOp::create(b, 0));
  }

  func::FuncOp codelet;
  CodeBuilder b;
  Value worker, context, hook;
  DenseMap<Value, Value> spanTables;
};

struct ConvertCodeletsToHostPass
    : mlir::tally::impl::ConvertCodeletsToHostBase<ConvertCodeletsToHostPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](func::FuncOp function) {
      if (!function.isExternal() && function.getNumArguments() > 0 &&
          function.getArgAttr(0, FieldAttr::attrName))
        CodeletConverter(function).convert(checking);
    });
  }
};

} // namespace
