#include "compiler/jit/Session.h"
#include "compiler/linalg/Passes.h"
#include "dialect/TextLimits.h"
#include "tally/Error.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"

using namespace tally;
using mlir::func::FuncOp;
using mlir::tally::KernelOp;

/// Whether a keyword that matches `word` stands before a `<` or a symbol.
static bool hasWord(llvm::StringRef tokens, llvm::StringRef word) {
  return llvm::Regex(("(^|[^%@_[:alnum:]])" + word + "[[:space:]]*[<@]").str())
      .match(tokens);
}

static llvm::StringRef checkText(llvm::StringRef text,
                                 const std::string &fileName) {
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    throw Error(fileName + ": is UTF-16 text; save it as UTF-8");
  if (text.contains('\0'))
    throw Error(fileName + ": is a binary file, not MLIR text");
  if (std::optional<std::string> limit = mlir::tally::findExceededLimit(text))
    throw Error(fileName + ": " + *limit);
  if (hasWord(mlir::tally::getBareText(text), "tally[.]program"))
    throw Error(fileName + ": is already lowered; give the kernel's source");
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

Session::Session() {
  context.loadDialect<mlir::tally::TallyDialect>();
  context.printOpOnDiagnostic(false);
  module = mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
}

void Session::check(mlir::LogicalResult result) const {
  if (mlir::succeeded(result))
    return;
  llvm::StringRef message = llvm::StringRef(messages).rtrim();
  message.consume_front("<unknown>:0: error: ");
  throw Error(message.str());
}

void Session::run(llvm::function_ref<void(mlir::OpPassManager &)> add) {
  mlir::PassManager passes(&context);
#ifdef NDEBUG
  passes.enableVerifier(false);
#endif
  add(passes);
  check(passes.run(*module));
}

std::string tally::print(mlir::Operation *op) {
  std::string text;
  llvm::raw_string_ostream(text) << *op << '\n';
  return text;
}

KernelOp Session::parse(const std::string &text, const std::string &fileName,
                        const std::string &name) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(checkText(text, fileName), fileName),
      {});
  mlir::DialectRegistry imported;
  mlir::tally::registerLinalgDialects(imported);
  context.appendDialectRegistry(imported);
  module = mlir::parseSourceFile<mlir::ModuleOp>(sources, &context);
  check(mlir::success(static_cast<bool>(module)));

  llvm::SmallVector<std::string> names;
  for (mlir::Operation &op : llvm::make_early_inc_range(module->getOps())) {
    if (!llvm::isa<KernelOp, FuncOp>(op)) {
      op.emitOpError("stands where only a tally.kernel or a func.func can");
      check(mlir::failure());
    }
    names.push_back(mlir::SymbolTable::getSymbolName(&op).str());
    if (!name.empty() && names.back() != name)
      op.erase();
  }

  if (llvm::hasSingleElement(module->getOps())) {
    mlir::Operation &chosen = module->getBody()->front();
    auto function = llvm::dyn_cast<FuncOp>(chosen);
    wasConverted = static_cast<bool>(function);
    return function ? take(mlir::tally::convertToKernel(function))
                    : llvm::cast<KernelOp>(chosen);
  }
  if (names.empty())
    throw Error(fileName + ": holds no tally.kernel");
  throw Error(fileName +
              (name.empty() ? ": holds several kernels; name one of "
                            : ": has no kernel '" + name + "', only ") +
              llvm::join(names, ", "));
}
