#include "compiler/targets/gpu/Strategy.h"
#include "compiler/lowering/Peeling.h"
#include "compiler/lowering/Team.h"
#include "compiler/targets/gpu/Passes.h"

namespace mlir::tally::gpu_schedule {

using enum Role;

unsigned limitWarps(unsigned wanted, const SweepProfile &profile) {
  unsigned bytes = profile.rows.isFlat()
                       ? getSharedBytesPerWorker(profile.state)
                       : profile.kernelSharedBytes;
  return std::clamp(llvm::bit_floor(maxSharedBytes / std::max(1U, bytes)), 1U,
                    wanted);
}

SmallVector<Role> makeTeams(unsigned teams) {
  return makeLayout({{Worker, llvm::Log2_32(teams)}});
}

unsigned excess(unsigned a, unsigned b, unsigned most) {
  return std::min(a - std::min(a, b), most);
}

SmallVector<Role> makeTreeLayout(unsigned bits, unsigned access) {
  access = std::min(access, bits);
  unsigned inLine =
      excess(bits, access == 0 ? 3 : access + 1, laneBits - access);
  unsigned rest = bits - access - inLine;
  unsigned unrolled =
      std::min({rest, laneBits - access, std::max(2U, 4 - access)});
  unsigned acrossLines = std::min(rest - unrolled, laneBits - inLine);
  return makeLayout({{Unroll, access},
                     {Lane, inLine},
                     {Unroll, unrolled},
                     {Loop, rest - unrolled - acrossLines},
                     {Lane, acrossLines}});
}

SmallVector<Role> makeRankedLayout(unsigned access, unsigned loads) {
  return makeLayout(
      {{Unroll, access},
       {Lane, laneBits},
       {Unroll, loads},
       {Loop, excess(leafBits, access + laneBits + loads, leafBits)}});
}

SmallVector<Role> makeLayoutForFields() {
  return makeLayout({{Unroll, 2}, {Lane, 3}, {Unroll, 3}, {Lane, 2}});
}

Strategy::Strategy(const SweepProfile &profile, ::tally::Alignment alignment)
    : profile(profile), rows(profile.rows),
      hasVectors(alignment == ::tally::Alignment::Vector
                     ? rows.getKind() != RowKind::Segments
                     : canPeel(profile.sweep, alignment)) {}

unsigned Strategy::getAccessBits(unsigned bytes) const {
  return hasVectors && profile.hasDenseTensor ? llvm::Log2_32(runBytes / bytes)
                                              : 0;
}

unsigned Strategy::limitByRecords(unsigned groups) const {
  return limitGroups(groups, profile.state.recordBytes);
}

bool Strategy::hasRowsEnough() const {
  return rows.getLengthBits() <= leafBits ||
         rows.getRowBits() > (profile.hasColumns ? 15 : 11);
}

unsigned Strategy::getBlocks() const {
  if (hasRowsEnough())
    return 1;
  bool prefersShort = profile.writes && !profile.state.isOrdered();
  return limitByRecords(profile.state.fields.empty() ? maxBlocks
                        : prefersShort               ? 65536
                                                     : 4096);
}

} // namespace mlir::tally::gpu_schedule
