#ifndef TALLY_TOOLS_BENCH_REPORT_H
#define TALLY_TOOLS_BENCH_REPORT_H

#include "tools/bench/Outcome.h"
#include "tools/bench/Rows.h"

#include "llvm/Support/raw_ostream.h"

#include <span>

namespace tally::bench {

/// Prints a table, with a line for each job. With `json`, standard output gets
/// one JSON document and the table goes to standard error. Every call flushes
/// and none keeps state, so that several processes can take turns.
class Report {
public:
  explicit Report(bool json) : json(json) {}

  void begin(unsigned cpuThreads) const;
  /// Heads the rows of a device.
  void addDevice(const std::string &description) const;
  void add(const Job &job, const Outcome &outcome, bool isFirst) const;
  void end() const;

  /// A whole report on jobs that are not run.
  void list(std::span<const Job> jobs, unsigned cpuThreads) const;

private:
  llvm::raw_ostream &table() const {
    return json ? llvm::errs() : llvm::outs();
  }

  bool json;
};

} // namespace tally::bench

#endif // TALLY_TOOLS_BENCH_REPORT_H
