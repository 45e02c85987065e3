#ifndef TALLY_TOOLS_TALLY_RESULTFILES_H
#define TALLY_TOOLS_TALLY_RESULTFILES_H

#include "runtime/Executable.h"
#include "tools/formats/Files.h"
#include "tools/formats/TensorFile.h"

namespace tally::cli {

/// Gathers the results of `tally run` into a file for each, in a folder.
class ResultFiles {
public:
  /// `inputs` must outlive this.
  ResultFiles(std::string folder, Signature signature,
              llvm::ArrayRef<formats::TensorFile> inputs);

  /// Adds the results for the input tensor of this name.
  void add(const std::string &name, llvm::ArrayRef<formats::Tensor> results);

  /// Returns the paths written. Never replaces an input or any of `inputPaths`.
  std::vector<std::string> write(std::vector<std::string> inputPaths) const;

private:
  formats::OutputFile fileFor(const Parameter &result,
                              llvm::ArrayRef<formats::Tensor> values) const;
  std::string metadataFor(const Parameter &result) const;

  std::string folder;
  Signature signature;
  llvm::ArrayRef<formats::TensorFile> inputs;
  /// For each result, its value for each input tensor.
  std::vector<std::vector<formats::Tensor>> valuesByResult;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_RESULTFILES_H
