#ifndef TALLY_TEST_CONFORMANCE_HARNESS_SUBJECT_H
#define TALLY_TEST_CONFORMANCE_HARNESS_SUBJECT_H

#include "compiler/jit/Kernel.h"
#include "test/conformance/harness/Operands.h"

namespace conformance {

/// Arguments, and the interpreter's results for them.
struct Sample {
  Arrays arguments;
  Arrays expected;
};

/// A computed NaN may be stored as any NaN. Every other one keeps its bits.
bool matches(DType dtype, uint64_t actual, uint64_t expected);

/// Ends a test whose kernel the device was right to refuse.
struct RightlyRefused {};

/// A kernel under test, beside its reference.
class Subject {
public:
  explicit Subject(const std::string &text);
  explicit Subject(const tally::Kernel &libraryKernel);
  Subject(const std::string &libraryName, DType dtype);

  /// An empty schedule is the target's own.
  Subject withSchedule(const std::string &text) const;
  Subject withMapping(const tally::TileMapping &mapping) const;

  /// If the kernel has a type that the device lacks, expects it to be refused
  /// by that type's name, and throws RightlyRefused.
  void stopIfRefused(tally::Stream &stream) const;

  const tally::Kernel &kernel() const { return compiled; }
  const Interpreter &interpreter() const { return reference; }
  const tally::Signature &signature() const { return compiled.signature(); }

  /// Scalars that `arguments` lacks at its end take their defaults.
  Sample sample(Arrays arguments) const;
  Sample sample(Random &random, size_t size, Flavour flavour) const;

  /// Fails the test unless `results` are the sample's, by rule 7.
  void expectResults(const Sample &sample, const Arrays &results) const;

  /// Launches the kernel and compares. Does nothing once the test has failed,
  /// so that one fault prints one report.
  void expectConforms(tally::Stream &stream, const Sample &sample,
                      Placement placement = {}) const;

  /// Launches the kernel, without the interpreter.
  Arrays run(tally::Stream &stream, Arrays arguments,
             Placement placement = {}) const;

  /// Launches the kernel, and holds the interpreter to the same results. If the
  /// device lacks one of its types, expects a refusal and gives the
  /// interpreter's results, so that the test can go on to other kernels.
  Arrays runBoth(tally::Stream &stream, const Arrays &arguments) const;

private:
  /// Whether the device must refuse the kernel. Fails the test if it does not.
  bool expectRefusalIfDue(tally::Stream &stream) const;

  tally::Kernel compiled;
  Interpreter reference;
  std::string schedule;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_SUBJECT_H
