// Rows that time the host, and have no ceiling.

#ifndef TALLY_TOOLS_BENCH_LATENCY_PROBES_H
#define TALLY_TOOLS_BENCH_LATENCY_PROBES_H

#include "tools/bench/Rows.h"

namespace tally::bench {

// These take an f32 sum, whose code is compiled by then.

/// Wall time until the host has the result, beside the peers that also bring it
/// there.
void timeFetch(const Job &job, Platform &platform, Outcome &outcome);

/// The host's time to queue the sum, beside that for its bare launches: through
/// `Kernel::launch`, and in one line on a span and the caller's own stream.
void timeLaunch(const Job &job, Platform &platform, Outcome &outcome);
void timeOneLine(const Job &job, Platform &platform, Outcome &outcome);

/// The first call of `firstCallWork` in a new process, with empty caches or
/// with the disk cache of an earlier process.
void timeColdStart(const Job &job, Platform &platform, Outcome &outcome);
void timeDiskStart(const Job &job, Platform &platform, Outcome &outcome);
inline constexpr Work firstCallWork = {Op::Statistics, DType::F32, 1 << 24};

/// Such a process is this program, with this option and then the words for
/// `runFirstCall`.
inline constexpr const char *firstCallOption = "--first-call";
void runFirstCall(const std::vector<std::string> &words);

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_LATENCY_PROBES_H
