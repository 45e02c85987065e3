#ifndef TALLY_TOOLS_TALLY_LAUNCHER_H
#define TALLY_TOOLS_TALLY_LAUNCHER_H

#include "tools/formats/Tensor.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"

#include <map>

namespace tally::cli {

using HostList = std::vector<formats::Tensor>;
using HostOperand = std::variant<Omitted, Scalar, formats::Tensor, HostList>;

/// A Call whose data lie on the host.
struct HostCall {
  std::vector<HostOperand> arguments;
  /// A tensor holds the offsets of segments.
  std::variant<Whole, Axes, formats::Tensor, Each> rows = {};
  /// Whether a member of a list of results has its first argument's type.
  bool keepsMemberTypes = false;
};

/// Runs kernels on a device, from tensors on the host to tensors on the host.
class Launcher {
public:
  explicit Launcher(const DeviceOptions &options);

  /// For each result, its one tensor or the members of its list.
  std::vector<HostList> launch(const Kernel &kernel, const HostCall &host);

  /// Like `launch`, for a kernel from one tensor to scalars, but gives the
  /// device no more than `pieceBytes`, or one leaf, at a time. Calls `done`
  /// with the size of each piece.
  std::vector<HostList> reduce(const Kernel &kernel,
                               const formats::Tensor &tensor,
                               uint64_t pieceBytes,
                               llvm::function_ref<void(uint64_t)> done);

  /// "cuda (NVIDIA H200)".
  std::string describeDevice() const;
  void describeDevice(JsonWriter &json) const;

private:
  struct Allocation {
    Buffer buffer;
    uint64_t size = 0;
  };

  Call prepare(const Signature &signature, const HostCall &host);
  /// Gives the views dense memory, one after the other.
  void reserve(size_t position, llvm::MutableArrayRef<View> views);
  List upload(size_t position, llvm::ArrayRef<formats::Tensor> tensors,
              bool isWritten);
  HostList download(llvm::ArrayRef<View> views, const std::string &name);
  std::vector<HostList> download(const Signature &signature, Call &call);
  bool isChecking() const;

  std::shared_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  /// By position among a call's arguments, results and offsets; kept for the
  /// next call.
  std::map<size_t, Allocation> allocations;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_LAUNCHER_H
