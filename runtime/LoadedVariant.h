#ifndef TALLY_RUNTIME_LOADEDVARIANT_H
#define TALLY_RUNTIME_LOADEDVARIANT_H

#include "runtime/Call.h"
#include "runtime/PartialState.h"
#include "runtime/PlanRunner.h"

namespace tally {

/// A variant's code on a device. Safe to use from many threads and streams.
class LoadedVariant {
public:
  LoadedVariant(std::shared_ptr<Device> device, Signature signature,
                std::unique_ptr<PlanRunner> runner)
      : device(std::move(device)), signature(std::move(signature)),
        runner(std::move(runner)) {}
  /// From a Variant or a TileVariant.
  template <typename Compiled>
  LoadedVariant(const std::shared_ptr<Device> &device, Signature signature,
                Compiled variant)
      : LoadedVariant(device, std::move(signature),
                      loadRunner(*device, std::move(variant))) {}

  /// Queues the kernel over whole rows. Throws if the code does not suit them.
  void launch(Stream &stream, const BoundCall &call) const;

  /// Allocates what `launch` would.
  void reserve(Stream &stream, const BoundCall &call) const {
    runner->reserve(stream, call);
  }
  Cost costOf(const BoundCall &call) const;

  /// Writes the tensor results of a piece and waits for its partial state.
  PartialState reducePiece(Stream &stream, const BoundCall &call,
                           Piece piece) const;

  /// Joins the states of two neighbouring ranges, the lower first. Only the
  /// scalar arguments of `call` are read.
  PartialState merge(Stream &stream, const BoundCall &call, PartialState lower,
                     const PartialState &upper) const;

  /// Writes the scalar results from the state of a whole row, and waits.
  void finish(Stream &stream, const BoundCall &call,
              const PartialState &row) const;

private:
  void run(Stream &stream, PlanKind kind, const BoundCall &call,
           PlanFacts facts) const;

  /// Throws an Error if the kernel cannot run piece by piece.
  size_t pieceStateBytes() const;

  /// Joins `upper` into `lower`, by way of `staging` on the device.
  void join(Stream &stream, const BoundCall &call, uint64_t rowLength,
            std::byte *staging, Subtree &lower, const Subtree &upper) const;

  std::shared_ptr<Device> device;
  Signature signature;
  std::unique_ptr<PlanRunner> runner;
};

} // namespace tally

#endif // TALLY_RUNTIME_LOADEDVARIANT_H
