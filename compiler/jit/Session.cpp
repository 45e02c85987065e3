#include "compiler/jit/Session.h"
#include "runtime/Error.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace tally;
using mlir::tally::KernelOp;

/// MLIR's parser recurses on brackets. Kernels nest a few deep.
static constexpr int maxNesting = 200;

static bool nestsTooDeep(llvm::StringRef text) {
  int depth = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    char previous = 0;
    for (char c : line.split("//").first) {
      if (llvm::StringRef("([{<").contains(c) && ++depth > maxNesting)
        return true;
      if (llvm::StringRef(")]}>").contains(c) && previous != '-' && depth > 0)
        --depth;
      previous = c;
    }
  }
  return false;
}

static llvm::StringRef checkText(llvm::StringRef text,
                                 const std::string &fileName) {
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    throw Error(fileName + ": is UTF-16 text; save it as UTF-8");
  if (text.contains('\0'))
    throw Error(fileName + ": is a binary file, not MLIR text");
  if (nestsTooDeep(text))
    throw Error(fileName + ": nests brackets more than " +
                std::to_string(maxNesting) + " deep");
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
  passes.enableVerifier(false);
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
  module = mlir::parseSourceFile<mlir::ModuleOp>(sources, &context);
  check(mlir::success(static_cast<bool>(module)));

  llvm::SmallVector<std::string> names;
  for (mlir::Operation &op : llvm::make_early_inc_range(module->getOps())) {
    auto kernel = llvm::dyn_cast<KernelOp>(op);
    if (!kernel)
      check(op.emitOpError("stands where only a tally.kernel can"));
    names.push_back(kernel.getSymName().str());
    if (!name.empty() && kernel.getSymName() != name)
      kernel.erase();
  }

  auto kernels = module->getOps<KernelOp>();
  if (llvm::hasSingleElement(kernels))
    return *kernels.begin();
  if (names.empty())
    throw Error(fileName + ": holds no tally.kernel");
  throw Error(fileName +
              (name.empty() ? ": holds several kernels; name one of "
                            : ": has no kernel '" + name + "', only ") +
              llvm::join(names, ", "));
}
