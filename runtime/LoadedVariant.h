#ifndef TALLY_RUNTIME_LOADEDVARIANT_H
#define TALLY_RUNTIME_LOADEDVARIANT_H

#include "runtime/Call.h"
#include "runtime/Evaluate.h"
#include "runtime/PartialState.h"

namespace tally {

/// A variant's code on a device. Safe to use from many threads and streams.
class LoadedVariant {
public:
  LoadedVariant(std::shared_ptr<Device> device, Signature signature,
                Variant variant);

  /// Queues the kernel over a whole row. Throws if the call fails the guard.
  void launch(Stream &stream, const BoundCall &call) const;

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
  void run(Stream &stream, const Plan &plan, const BoundCall &call,
           PlanFacts facts) const;
  const PiecePlans &piecePlans() const;

  /// Joins `upper` into `lower`, by way of `staging` on the device.
  void join(Stream &stream, const BoundCall &call, uint64_t rowLength,
            std::byte *staging, Subtree &lower, const Subtree &upper) const;

  std::shared_ptr<Device> device;
  Signature signature;
  Variant variant;
  std::unique_ptr<Module> module;
};

} // namespace tally

#endif // TALLY_RUNTIME_LOADEDVARIANT_H
