#ifndef TALLY_TOOLS_TALLY_LAUNCHER_H
#define TALLY_TOOLS_TALLY_LAUNCHER_H

#include "tools/formats/Tensor.h"
#include "tools/tally/Commands.h"
#include "tools/tally/Console.h"

#include <map>

namespace tally::cli {

using HostOperand = std::variant<Omitted, formats::Tensor, Scalar>;

/// Runs kernels on a device, from tensors on the host to tensors on the host.
/// Results have the names and the order of the kernel's signature.
class Launcher {
public:
  explicit Launcher(const DeviceOptions &options);

  /// Takes an operand for each argument. All tensors have one shape.
  std::vector<formats::Tensor> launch(const Kernel &kernel,
                                      llvm::ArrayRef<HostOperand> arguments);

  /// Like `launch`, for a kernel from one tensor to scalars, but gives the
  /// device no more than `pieceBytes`, or one leaf, at a time.
  std::vector<formats::Tensor> reduce(const Kernel &kernel,
                                      const formats::Tensor &tensor,
                                      uint64_t pieceBytes);

  /// "cuda (NVIDIA H200)".
  std::string describeDevice() const;
  void describeDevice(JsonWriter &json) const;

private:
  struct Allocation {
    Buffer buffer;
    uint64_t size = 0;
  };

  Call prepare(const Signature &signature,
               llvm::ArrayRef<HostOperand> arguments);
  std::vector<formats::Tensor> download(const Signature &signature,
                                        const Call &call,
                                        const formats::Shape &shape);
  View upload(size_t position, const formats::Tensor &tensor, bool isWritten);
  View reserve(size_t position, DType dtype, uint64_t count);

  std::shared_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  /// By position among a call's arguments and results; kept for the next call.
  std::map<size_t, Allocation> allocations;
};

} // namespace tally::cli

#endif // TALLY_TOOLS_TALLY_LAUNCHER_H
