#ifndef TALLY_KERNEL_H
#define TALLY_KERNEL_H

#include "tally/Call.h"
#include "tally/Device.h"
#include "tally/Error.h"
#include "tally/Signature.h"

#include <concepts>
#include <source_location>

namespace tally {

class Results;
namespace detail {

/// A call's stream, and the line that an Error blames. No default argument can
/// follow a pack, so the line comes with the first.
struct CallSite {
  template <std::convertible_to<Stream &> S>
  CallSite(S &&stream,
           std::source_location where = std::source_location::current())
      : stream(std::forward<S>(stream)), where(where) {}

  Stream &stream;
  std::source_location where;
};

} // namespace detail

/// A level at which to print a compiled kernel.
enum class Format : uint8_t {
  Mlir,     ///< The last MLIR, in the target's dialects.
  Llvm,     ///< Optimised LLVM IR.
  Assembly, ///< PTX, or the host's assembly.
  Poplar,   ///< Codelet source, for tile machines only.
};

/// The work that one call queues.
struct Cost {
  /// How often it goes over the tensors.
  unsigned passes = 0;
  unsigned launches = 0;
};

/// A verified kernel. It compiles itself on first use, once for each device and
/// kind of call. Copies share the code, and any thread may call them. Every
/// failure is an Error.
class Kernel {
public:
  // There is no move, so that no Kernel is ever empty.
  Kernel(const Kernel &) = default;
  Kernel &operator=(const Kernel &) = default;

  /// Parses MLIR text. `name` picks a kernel if the text holds several.
  static Kernel fromSource(const std::string &text,
                           const std::string &fileName = "<source>",
                           const std::string &name = "");

  /// A library kernel for one element type. `accumulator` widens the type in
  /// which a float reduction accumulates and returns.
  static Kernel fromLibrary(const std::string &name, DType dtype,
                            std::optional<DType> accumulator = std::nullopt);
  static std::vector<std::string> libraryNames();
  static bool libraryHas(const std::string &name, DType dtype);

  const Signature &signature() const;

  /// MLIR text that `fromSource` reads back.
  const std::string &source() const;

  // These four take anything that makes an Argument, and need tally/Results.h.
  // The first three take a Stream, and their errors name the caller's line.

  /// Queues a call. Results that it gives no place stay on the device.
  template <typename... Values>
  Results operator()(detail::CallSite stream, Values &&...values) const;
  /// The same, then waits and returns those results as Results::get does. This
  /// is the fastest way to a value on the host.
  template <typename T, typename... Values>
  T fetch(detail::CallSite stream, Values &&...values) const;
  template <typename... Values>
    requires(!(std::is_same_v<std::decay_t<Values>, Call> || ...))
  void preload(detail::CallSite stream, Values &&...values) const;
  /// Results that are given no place get a shape and a null address. The
  /// Call keeps earlier Results alive, but no container.
  template <typename... Values>
  Call makeCall(Values &&...values) const;

  /// Checks the call and queues it. On a GPU a warm call neither allocates nor
  /// waits, and any call can be captured in a graph.
  void launch(Stream &stream, const Call &call) const;

  /// Launches, and waits until all its results are written. Returns, in order,
  /// the scalar results that the call omits. If there are any, it must have one
  /// row. For other work on the stream, it does not replace `synchronize`.
  std::vector<Scalar> fetch(Stream &stream, const Call &call) const;

  /// The shape that a result must have in this call, which may omit it. Not for
  /// the tensors of a list.
  std::vector<uint64_t> resultShape(const Call &call, size_t result) const;

  /// Compiles and allocates all that this call needs, at these addresses or at
  /// less aligned ones, and queues nothing. Here and below, the addresses may
  /// be null.
  void preload(Stream &stream, const Call &call) const;

  /// The code for one dense, aligned row. `target` is "cpu" or a CUDA
  /// architecture such as "sm_90".
  std::string emit(const std::string &target, Format format) const;
  /// The code that this call runs.
  std::string emit(Stream &stream, const Call &call, Format format) const;
  Cost costOf(Stream &stream, const Call &call) const;

private:
  friend class KernelImpl;
  explicit Kernel(std::shared_ptr<class KernelImpl> impl);

  std::shared_ptr<KernelImpl> impl;
};

} // namespace tally

#endif // TALLY_KERNEL_H
