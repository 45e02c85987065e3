#include "compiler/jit/AheadOfTime.h"
#include "runtime/file/FormText.h"
#include "runtime/file/Validate.h"
#include "tools/formats/OutputFiles.h"
#include "tools/formats/Text.h"
#include "tools/tally/Console.h"
#include "tools/tally/KernelFamily.h"
#include "tools/tally/SampleCall.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace tally::formats;

namespace tally::cli {
namespace {

/// A kernel for one element type, and the calls to compile it for.
struct Request {
  Kernel kernel;
  std::set<RowForm> forms;
};

class ExecutableCompiler {
public:
  explicit ExecutableCompiler(const CompileOptions &options)
      : options(options) {
    Arguments arguments(options.words);
    for (const auto &setting : arguments.settings)
      unusedSettings.insert(setting.first);
    addFamily(options.kernel, arguments);
    for (const std::string &word : arguments.files)
      addFamily(word, arguments);
    if (!unusedSettings.empty())
      fail("compile does not take {0}= for these kernels",
           *unusedSettings.begin());
  }

  void write() const {
    ExecutableFile file = {"tally " TALLY_VERSION, {}};
    for (const Request &request : llvm::make_second_range(requests))
      for (llvm::StringRef target : llvm::split(options.target, ','))
        file.executables.push_back(
            compileExecutable(request.kernel, target.str(), request.forms));
    std::string bytes = encodeExecutableFile(file);
    if (options.output == "-")
      return print(bytes);
    writeFiles(OutputFile{options.output,
                          [&](llvm::raw_ostream &stream) { stream << bytes; }},
               inputs);
  }

private:
  void addFamily(const std::string &word, Arguments arguments) {
    KernelFamily family({.kernel = word, .schedule = options.schedule});
    llvm::append_range(inputs, family.paths());
    family.takeAccumulator(arguments);
    auto listTypes = takeListTypes(arguments);

    std::vector<DType> types;
    if (auto names =
            family.isLibrary() ? arguments.take("dtype") : std::nullopt)
      for (llvm::StringRef name : llvm::split(*names, ','))
        types.push_back(withContext("dtype", [&] { return parseDType(name); }));
    else
      types = {family.isLibrary() && listTypes ? joinTypes(*listTypes)
                                               : DType::F32};

    SampleCall sample(arguments, family.forType(types[0]).signature(),
                      listTypes);
    for (DType dtype : types) {
      const Kernel &kernel = family.forType(dtype);
      addKernel(kernel,
                sample.keyFor(kernel.signature(), family.isLibrary()).form);
    }
    std::erase_if(unusedSettings, [&](const std::string &name) {
      return !arguments.settings.contains(name);
    });
  }

  void addKernel(const Kernel &kernel, const RowForm &sampleForm) {
    const Signature &signature = kernel.signature();
    std::vector<RowForm> forms = {RowForm(), sampleForm};
    for (const std::string &text : options.forms)
      withContext("--form " + quote(text), [&] {
        forms.push_back(parseForm(text));
        withContext(signature.name, [&] { validate(forms.back(), signature); });
      });

    Request request = {kernel, {}};
    for (RowForm form : forms)
      for (Alignment alignment :
           {Alignment::Vector, Alignment::Element, Alignment::Byte}) {
        form.alignment = options.alignment.value_or(alignment);
        if (form.kind == RowKind::Segments)
          form.alignment = std::max(form.alignment, Alignment::Element);
        request.forms.insert(form);
      }
    if (!requests.emplace(describeKernel(signature), request).second)
      fail("{0} is given twice", describeKernel(signature));
  }

  const CompileOptions &options;
  std::map<std::string, Request> requests;
  std::set<std::string> unusedSettings;
  std::vector<std::string> inputs;
};

} // namespace

ExitStatus compileToExecutable(const CompileOptions &options) {
  if (options.mapping || options.json)
    fail("--emit executable takes neither --mapping nor --json");
  if (options.output == "-" && llvm::sys::Process::StandardOutIsDisplayed())
    fail("an executable is not text; name a file with -o");
  ExecutableCompiler(options).write();
  return ExitStatus::Success;
}

} // namespace tally::cli
