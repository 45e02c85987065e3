// The schedule of a call on one long row, which the whole GPU reads.

#include "compiler/lowering/Relay.h"
#include "compiler/targets/gpu/Strategy.h"

namespace mlir::tally::gpu_schedule {

using enum Role;

/// What a warp reads at least, of a single row.
static constexpr unsigned warpBytes = 4096;
/// What a lane takes at once from words.
static constexpr unsigned wordRunBytes = 8;

namespace {
struct OneRow : Strategy {
  /// Narrow elements that may lie anywhere are picked from aligned words.
  void loadByWords(ScheduleFields &fields) const {
    unsigned access = llvm::Log2_32(wordRunBytes / profile.widestBytes);
    if (!profile.state.isOrdered())
      fields.step =
          makeLayout({{Unroll, access}, {Lane, laneBits}, {Unroll, 3}});
    else if (profile.state.isKeyed())
      fields.step = makeRankedLayout(access, 2);
    else
      fields.step = makeLayoutForFields();
  }

  /// What passes between lanes at each join.
  unsigned getExchangedBytes() const {
    unsigned bytes = 0;
    for (const Field &field : profile.state.getOrdered())
      bytes += getByteWidth(field.type);
    return bytes;
  }

  /// A lane needs many narrow elements to pay for the joins between lanes.
  SmallVector<Role> makeNarrowLayout(unsigned access) const {
    unsigned exchanged = getExchangedBytes();
    bool takesTwoLeaves = access == 4 ? exchanged <= 16 : exchanged > 8;
    if (!takesTwoLeaves)
      return makeTreeLayout(leafBits, access);
    // Where exchanges are cheap, more of them buy loads that touch fewer lines.
    if (access == 4 && exchanged <= 4 && isLight())
      return makeLayout({{Unroll, 4},
                         {Lane, 1},
                         {Unroll, 1},
                         {Lane, 4},
                         {Unroll, 1},
                         {Loop, 1}});
    return makeLayout({{Unroll, access},
                       {Lane, laneBits - access},
                       {Unroll, 6 - access},
                       {Lane, access}});
  }

  void chooseTreeForOneRow(ScheduleFields &fields, unsigned access) const {
    // A light state has registers for more loads, and a heavy one few warps.
    bool takesLeafAtOnce =
        access == 2 && (profile.state.fields.size() == 1 || !isLight());
    // Without its tests, so has one that loads its elements one by one.
    takesLeafAtOnce |=
        access == 0 && profile.widestBytes == 4 && fields.finite && isLight();
    if (takesLeafAtOnce)
      std::ranges::replace(fields.step, Loop, Unroll);
    else if (access > 2)
      fields.step = makeNarrowLayout(access);
    // Smaller blocks leave fewer of a multiprocessor's registers unused.
    if (getExchangedBytes() > 12)
      fields.workers = std::min(fields.workers, 4U);
  }

  /// Bytes that must be tested or converted are much work for a load, so a warp
  /// makes all of its own at once. Integers spend those registers on the edge,
  /// which one warp takes while the GPU waits.
  void layOutBytes(ScheduleFields &fields) const {
    (profile.hasByteIntegers ? fields.edge : fields.step).push_back(Unroll);
  }

  /// A key costs as little, unless each byte must first be made a bool.
  bool gainsByScreening() const {
    const std::optional<Ranking> &ranking = profile.state.ranking;
    return ranking && getAccessBits(profile.widestBytes) != 0 &&
           (!ranking->fitsKey() || ranking->valueType.isInteger(1));
  }

  void chooseStepForOneRow(ScheduleFields &fields) const {
    const StateFields &state = profile.state;
    unsigned access = getAccessBits(profile.widestBytes);
    if (!hasVectors && profile.isContiguous && profile.widestBytes <= 2)
      return loadByWords(fields);
    if (!state.isOrdered()) {
      if (access == 4 && isLight())
        layOutBytes(fields);
    } else if (gainsByScreening()) {
      fields.step = makeRankedLayout(access, access > 2 ? 2 : 3);
      fields.screen = true;
      if (access == 2)
        fields.workers = limitWarps(maxWarps / 2, profile);
    } else if (!state.isKeyed()) {
      chooseTreeForOneRow(fields, access);
    }
  }

  /// Short blocks keep to one region of memory, and leave no long last wave.
  /// But the more a state costs to join, the more a block must do.
  unsigned getBlocksForOneRow() const {
    if (profile.state.ranking && profile.widestBytes >= 4)
      return 16384;
    if (profile.state.fields.size() > 1 || !isLight())
      return std::max(4096U, 2048 * profile.widestBytes);
    return profile.widestBytes == 8 && !profile.state.isOrdered() ? 16384
                                                                  : 65536;
  }

  /// Many warps with few accesses each, as if there were no state, and one join
  /// for them all.
  void widenForWriting(ScheduleFields &fields) const {
    // Without its tests, a narrow element is as little work as a wide one.
    fields.finite = profile.testsMuch && profile.widestBytes == 2;
    bool isQuick = profile.widestBytes >= 4 || fields.finite;
    fields.workers = limitWarps(isQuick ? maxWarps : maxWarps / 2, profile);
    if (isQuick)
      fields.step.pop_back();
    fields.groups = maxBlocks;
  }

  void fit(ScheduleFields &fields) const {
    const StateFields &state = profile.state;
    // There is one edge, so its code is best kept small.
    unsigned unrolled = fields.finite ? 1 : 2;
    if (state.isOrdered())
      fields.edge = makeLayout(
          {{Lane, laneBits}, {Unroll, unrolled}, {Loop, 5 - unrolled}});
    if (fields.workers == 1 || state.fields.empty())
      return;
    if (!profile.writes) {
      chooseStepForOneRow(fields);
      fields.prefetch = warpBytes;
      fields.grain = warpBytes / profile.widestBytes;
      fields.groups = getBlocksForOneRow();
    } else if (!state.isOrdered() && isLight() &&
               getAccessBits(profile.widestBytes) != 0) {
      widenForWriting(fields);
    } else {
      return;
    }
    fields.relay = true;
    fields.groups = limitGroups(fields.groups, getRelayBytes(state));
  }
};
} // namespace

void fitToOneRow(const Strategy &strategy, ScheduleFields &fields) {
  OneRow{strategy}.fit(fields);
}

} // namespace mlir::tally::gpu_schedule
