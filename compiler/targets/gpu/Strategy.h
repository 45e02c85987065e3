// What the GPU's schedules for each kind of row share.

#ifndef TALLY_COMPILER_TARGETS_GPU_STRATEGY_H
#define TALLY_COMPILER_TARGETS_GPU_STRATEGY_H

#include "compiler/lowering/Scheduling.h"
#include "runtime/RowForm.h"

namespace mlir::tally::gpu_schedule {

inline constexpr unsigned laneBits = 5;
inline constexpr unsigned maxWarps = 32;
inline constexpr unsigned maxBlocks = 1U << 30;
/// Most blocks have 2^this threads.
inline constexpr unsigned blockBits = 8;

/// `wanted`, or fewer if their states would not fit in shared memory. But for a
/// flat call, one function may hold every stage.
unsigned limitWarps(unsigned wanted, const SweepProfile &profile);

SmallVector<Role> makeTeams(unsigned teams);

/// `a - b`, but from 0 to `most`.
unsigned excess(unsigned a, unsigned b, unsigned most);

/// Lanes span a line, and each takes consecutive lines, so that most joins
/// need no shuffle. Sixteen elements are in flight a thread: more cost
/// registers and gain nothing.
SmallVector<Role> makeTreeLayout(unsigned bits, unsigned access);

/// Ranked pairs need no tree, but their steps still hold whole leaves.
SmallVector<Role> makeRankedLayout(unsigned access, unsigned loads);

/// Where a state has several fields, shuffles cost more than narrow loads.
SmallVector<Role> makeLayoutForFields();

/// A sweep, as the GPU sees it.
struct Strategy {
  Strategy(const SweepProfile &profile, ::tally::Alignment alignment);

  /// Bits of the elements that one 16-byte access moves.
  unsigned getAccessBits(unsigned bytes) const;
  bool isLight() const { return profile.cost <= 24; }
  /// With this many rows, none need be cut to fill the GPU.
  bool hasRowsEnough() const;
  unsigned limitByRecords(unsigned groups) const;
  unsigned getBlocks() const;

  const SweepProfile &profile;
  RowsAttr rows;
  bool hasVectors;
};

/// Refines the schedule of long rows for a call that has only one.
void fitToOneRow(const Strategy &strategy, ScheduleFields &fields);

/// For rows whose neighbours in memory belong to other rows.
ScheduleFields scheduleColumns(const Strategy &strategy);

} // namespace mlir::tally::gpu_schedule

#endif // TALLY_COMPILER_TARGETS_GPU_STRATEGY_H
