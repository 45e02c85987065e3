// The only file that includes CLI11, which is slow to compile.

#include "tools/formats/Text.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"

#include "llvm/ADT/StringExtras.h"

#include <CLI/CLI.hpp>

using namespace tally::formats;

namespace tally::cli {

template <typename Enum>
static void addChoice(CLI::App &command, const std::string &flag, Enum &value,
                      const std::vector<std::pair<std::string, Enum>> &choices,
                      const std::string &description) {
  std::string names = llvm::join(llvm::make_first_range(choices), "|");
  auto choose = [=, &value](const std::string &word) {
    auto found = llvm::find_if(
        choices, [&](const auto &choice) { return choice.first == word; });
    if (found == choices.end())
      fail("{0} takes {1}, not {2}", flag, names, quote(word));
    value = found->second;
  };
  command.add_option_function<std::string>(flag, choose, description)
      ->type_name(names);
}

/// CLI11's own conversions wrap a negative number and read 010 as octal.
template <typename Count>
static void addCount(CLI::App &command, const std::string &flag, Count &value,
                     Count most, const std::string &description) {
  auto parse = [=, &value](const std::string &word) {
    if (llvm::StringRef(word).getAsInteger(10, value) || value < 1 ||
        value > most)
      fail("{0} takes a number from 1 to {1}, not {2}", flag, most,
           quote(word));
  };
  command.add_option_function<std::string>(flag, parse, description)
      ->type_name("N");
}

/// CLI11's own conversion takes an empty word for an option that is not given.
static void addText(CLI::App &command, const std::string &flag,
                    std::optional<std::string> &value,
                    const std::string &placeholder,
                    const std::string &description) {
  auto take = [&value](const std::string &word) { value = word; };
  command.add_option_function<std::string>(flag, take, description)
      ->type_name(placeholder);
}

static void addKernelOptions(CLI::App &command, KernelOptions &options,
                             const std::string &wordsDescription) {
  command
      .add_option("KERNEL", options.kernel,
                  "A .mlir or executable FILE, FILE:name, or one of " +
                      llvm::join(Kernel::libraryNames(), ", "))
      ->required();
  command.add_option("ARGUMENT", options.words, wordsDescription);
  command.add_option("--schedule", options.schedule,
                     "A #tally.schedule<...> in place of the target's");
  addText(command, "--mapping", options.mapping, "FILE",
          "For tiles: JSON with a list of [begin, end] intervals for each");
}

static void addDeviceOptions(CLI::App &command, DeviceOptions &options) {
  addChoice(command, "--device", options.choice,
            {{"auto", DeviceChoice::Auto},
             {"cpu", DeviceChoice::Cpu},
             {"cuda", DeviceChoice::Cuda},
             {"tile", DeviceChoice::Tile}},
            "Where to run (default: the GPU if one opens, else the CPU)");
  addCount(command, "--threads", options.threads, 4096U,
           "Threads on the CPU (default: one a core)");
  addText(command, "--machine", options.machine, "NAME",
          "The machine that --device tile simulates: ipu-mk1, ipu-mk2 (the "
          "default) or ipu<...>");
  command.add_flag("--check", options.check,
                   "With --device tile, shuffle the workers and check every "
                   "access to memory");
}

static CLI::App &addCompile(CLI::App &app, CompileOptions &options) {
  CLI::App &command = *app.add_subcommand("compile", "Print a kernel's code");
  addKernelOptions(
      command, options,
      "For a library kernel, dtype=TYPE (default: f32) and "
      "accumulator=TYPE; for the kind of call, shape=N,N..., "
      "axis=A,A..., offsets=TYPE, list=true|TYPE,TYPE... and each=true");
  command.add_option("--target", options.target,
                     "cpu (the default), x86-64-v3 or x86-64-v4, a GPU such as "
                     "sm_90, or a tile "
                     "machine: ipu-mk1, ipu-mk2 or ipu<...>");
  addChoice(command, "--emit", options.emit,
            {{"source", Emit::Source},
             {"mlir", Emit::Mlir},
             {"llvm", Emit::Llvm},
             {"ptx", Emit::Ptx},
             {"asm", Emit::Asm},
             {"poplar", Emit::Poplar},
             {"plan", Emit::Plan},
             {"report", Emit::Report},
             {"executable", Emit::Executable}},
            "What to print (default: asm, which for a GPU is PTX; for a tile "
            "target, report)");
  addChoice(command, "--alignment", options.alignment,
            {{"vector", Alignment::Vector},
             {"element", Alignment::Element},
             {"byte", Alignment::Byte}},
            "What the code assumes of addresses (default: vector, 16 bytes)");
  command
      .add_option("--form", options.forms,
                  "For --emit executable, which also takes more kernels and "
                  "lists of types and targets: another kind of call")
      ->allow_extra_args(false)
      ->type_name("FORM");
  command
      .add_option("-o", options.output,
                  "Write to this file or, for --emit poplar, into this folder")
      ->type_name("PATH");
  command.add_flag("--json", options.json, "Print the report as JSON");
  return command;
}

static CLI::App &addRun(CLI::App &app, RunOptions &options) {
  CLI::App &command =
      *app.add_subcommand("run", "Run a kernel on .npy or .safetensors files");
  addKernelOptions(command, options,
                   "A file for each tensor, in order; NAME=VALUE or NAME=FILE "
                   "for each scalar; and for a result from each row, "
                   "axis=A,A..., offsets=FILE or each=true");
  addDeviceOptions(command, options.device);
  addText(command, "--out", options.outputFolder, "DIR",
          "Write the results into this folder");
  command.add_flag("--json", options.json, "Print JSON");
  return command;
}

static CLI::App &addScan(CLI::App &app, ScanOptions &options) {
  CLI::App &command = *app.add_subcommand(
      "scan", "Find NaN and Inf, and print statistics of every tensor");
  command
      .add_option("PATH", options.paths,
                  ".npy and .safetensors files, shard indexes and folders")
      ->required();
  addDeviceOptions(command, options.device);
  addCount(command, "--piece-bytes", options.pieceBytes, uint64_t{1} << 40,
           "The most data on the device at once (default: 256 MiB)");
  command.add_flag("--json", options.json, "Print JSON");
  return command;
}

ExitStatus dispatch(int argc, const char *const *argv) {
  CLI::App app(
      "Maps, reductions and NaN/Inf checks for GPUs, CPUs and tile machines",
      "tally");
  app.set_version_flag("--version", "tally " TALLY_VERSION);
  app.footer("Exit status: 0 for success, 1 if scan finds a NaN or Inf, 2 for "
             "any error.");
  app.require_subcommand(0, 1);
  CompileOptions compileOptions;
  RunOptions runOptions;
  ScanOptions scanOptions;
  const CLI::App &compileCommand = addCompile(app, compileOptions);
  const CLI::App &runCommand = addRun(app, runOptions);
  const CLI::App &scanCommand = addScan(app, scanOptions);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    std::ostringstream helpOrVersion;
    app.exit(request, helpOrVersion);
    print(helpOrVersion.str());
    return ExitStatus::Success;
  } catch (const CLI::ParseError &error) {
    fail("{0}; see `tally --help`", printable(error.what()));
  }

  if (compileCommand.parsed())
    return compile(compileOptions);
  if (runCommand.parsed())
    return run(runOptions);
  if (scanCommand.parsed())
    return scan(scanOptions);
  fail("name a command: compile, run or scan; see `tally --help`");
}

} // namespace tally::cli
