// What the targets' schedule passes share.

#ifndef TALLY_COMPILER_LOWERING_SCHEDULING_H
#define TALLY_COMPILER_LOWERING_SCHEDULING_H

#include "compiler/lowering/StateFields.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tally {

/// What a schedule is chosen by.
struct SweepProfile {
  explicit SweepProfile(SweepOp sweep);

  StateFields state;
  /// Bytes of an element, among the rows that are read or written.
  unsigned narrowestBytes = 8;
  unsigned widestBytes = 1;
  unsigned inputs;
  bool writes;
  /// Whether it writes a row that is not declared to be in place.
  bool writesApart = false;
  bool hasFloat8 = false;
  bool hasByteIntegers = false;
  /// Whether an element takes a polynomial: many ops that wait for each other.
  bool hasPolynomial = false;
  /// Ops for each element, its join included.
  unsigned cost = 0;
  /// Whether many of them only see to NaN and Inf.
  bool testsMuch;
  /// Whether a step could then try without, and has no results to hold back.
  bool gainsIfFinite() const { return testsMuch && !writes; }
  SweepOp sweep;

  // What follows is of the whole kernel, so that its sweeps divide a group
  // alike.
  RowsAttr rows;
  /// Whether neighbours in memory mostly belong to different rows.
  bool hasColumns = false;
  /// Whether every tensor has its neighbours there, or else along the row.
  bool isContiguous = true;
  bool hasDenseTensor = false;
  unsigned kernelSweeps = 0;
  unsigned kernelWidestBytes = 1;
  unsigned kernelCost = 0;
  /// Of all the states together.
  unsigned kernelRecordBytes = 0;
  unsigned kernelSharedBytes = 0;
};

/// `wanted`, or fewer if their states would take too much memory.
unsigned limitGroups(unsigned wanted, unsigned bytesEach);

/// Runs of bits with one role each, from the lowest.
SmallVector<Role>
makeLayout(std::initializer_list<std::pair<Role, unsigned>> runs);

/// The parameters of a `#tally.schedule`.
struct ScheduleFields {
  ScheduleAttr get(MLIRContext *context) const;

  SmallVector<Role> step;
  SmallVector<Role> edge;
  unsigned workers = 1;
  unsigned groups = 1;
  unsigned grain = 1;
  unsigned prefetch = 0;
  SmallVector<Role> rows = {};
  SmallVector<SmallVector<Role>> tiers = {};
  unsigned weight = 1;
  bool finite = false;
  bool relay = false;
  unsigned streams = 1;
  unsigned bypass = 0;
  bool screen = false;
};

/// A step of `bits` bits for a lane that reads one element of its own rows at a
/// time. The lowest go to `laneBits` lanes, and `unrolled` of those that the
/// tree joins first are unrolled, which keeps few states waiting.
SmallVector<Role> makeColumnLayout(unsigned bits, unsigned laneBits,
                                   unsigned unrolled);

class Scheduler {
public:
  virtual ~Scheduler() = default;

  /// Gives a schedule to each sweep and merge that has none. `forced`, if not
  /// empty, is the text of a schedule for the sweeps.
  LogicalResult run(ModuleOp module, StringRef forced);

private:
  virtual ScheduleAttr scheduleSweep(MLIRContext *context,
                                     const SweepProfile &profile) = 0;
  virtual ScheduleAttr scheduleMerge(MLIRContext *context,
                                     const SweepProfile &profile) = 0;
  /// Refuses a schedule that the machine cannot run.
  virtual LogicalResult verify(Operation *op, ScheduleAttr schedule,
                               const SweepProfile &profile) = 0;
};

} // namespace mlir::tally

#endif // TALLY_COMPILER_LOWERING_SCHEDULING_H
