#ifndef TALLY_TOOLS_TALLY_COMMANDS_H
#define TALLY_TOOLS_TALLY_COMMANDS_H

#include "compiler/jit/Kernel.h"

#include <string>
#include <vector>

namespace tally::cli {

enum class ExitStatus : uint8_t { Success = 0, FoundNonFinite = 1, Error = 2 };

enum class DeviceChoice : uint8_t { Auto, Cpu, Cuda, Tile };

struct DeviceOptions {
  DeviceChoice choice = DeviceChoice::Auto;
  unsigned threads = 0;
  std::optional<std::string> machine;
  bool check = false;
};

struct KernelOptions {
  /// A library name, or a .mlir or executable FILE or FILE:name.
  std::string kernel;
  /// Files and NAME=VALUE settings.
  std::vector<std::string> words = {};
  std::string schedule = {};
  /// The path of a file.
  std::optional<std::string> mapping = {};
};

enum class Emit : uint8_t {
  Source,
  Mlir,
  Llvm,
  Ptx,
  Asm,
  Poplar,
  Plan,
  Report,
  Executable
};

struct CompileOptions : KernelOptions {
  std::string target = "cpu";
  std::optional<Emit> emit;
  std::optional<Alignment> alignment;
  std::vector<std::string> forms;
  std::string output = "-";
  bool json = false;
};

struct RunOptions : KernelOptions {
  DeviceOptions device;
  std::optional<std::string> outputFolder;
  bool json = false;
};

struct ScanOptions {
  std::vector<std::string> paths;
  DeviceOptions device;
  uint64_t pieceBytes = uint64_t{256} << 20;
  bool json = false;
};

/// Each throws an Error when it cannot go on.
ExitStatus compile(const CompileOptions &options);
ExitStatus compileToExecutable(const CompileOptions &options);
ExitStatus run(const RunOptions &options);
ExitStatus scan(const ScanOptions &options);

/// Parses the command line and calls one of the above.
ExitStatus dispatch(int argc, const char *const *argv);

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_COMMANDS_H
