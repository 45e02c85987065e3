#include "tally/KernelFile.h"

#include "runtime/file/ExecutableFile.h"
#include "runtime/file/StoredVariants.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <map>

using namespace tally;

KernelFile KernelFile::read(const std::string &path) {
  auto fail = [&](std::error_code cause) {
    throw Error(path + ": cannot read: " + cause.message());
  };
  std::error_code error;
  if (std::filesystem::is_other(std::filesystem::status(path, error)))
    throw Error(path + ": is a device or a pipe, not a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream)
    fail({errno, std::generic_category()});

  // A file of another kind, which may be huge, is refused by its start.
  std::string bytes;
  std::array<char, 16384> block;
  do {
    stream.read(block.data(), block.size());
    bytes.append(block.data(), stream.gcount());
  } while (stream && isExecutableFile(bytes));
  if (stream.bad())
    fail({errno, std::generic_category()});
  return fromBytes(std::as_bytes(std::span(bytes)), path);
}

KernelFile KernelFile::fromBytes(std::span<const std::byte> bytes,
                                 const std::string &fileName) {
  ExecutableFile decoded;
  try {
    decoded = decodeExecutableFile(
        {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  } catch (const Error &error) {
    throw Error(fileName + ": " + error.what());
  }

  std::map<std::string, std::vector<Executable>> byKernel;
  for (Executable &executable : decoded.executables) {
    std::string kernel = describeKernel(executable.signature);
    byKernel[kernel].push_back(std::move(executable));
  }
  KernelFile file;
  file.fileName = fileName;
  for (auto &[kernel, executables] : byKernel)
    file.all.push_back(makeKernel(
        std::make_unique<StoredVariants>(fileName, std::move(executables))));
  return file;
}

static std::string describeAll(const std::vector<Kernel> &kernels) {
  std::string text;
  for (const Kernel &kernel : kernels)
    text += (text.empty() ? "" : ", ") + describeKernel(kernel.signature());
  return text;
}

Kernel KernelFile::kernel(const std::string &name,
                          std::optional<DType> dtype) const {
  std::vector<Kernel> matches;
  for (const Kernel &kernel : all)
    if ((name.empty() || kernel.signature().name == name) &&
        (!dtype || elementTypeOf(kernel.signature()) == dtype))
      matches.push_back(kernel);

  if (matches.size() == 1)
    return matches.front();
  if (!matches.empty())
    throw Error(fileName + ": holds several kernels; name one of " +
                describeAll(matches));
  throw Error(fileName + ": has no kernel" +
              (name.empty() ? "" : " '" + name + "'") +
              (dtype ? " for " + std::string(nameOf(*dtype)) : "") + ", only " +
              describeAll(all));
}
