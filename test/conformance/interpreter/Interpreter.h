#ifndef TALLY_TEST_CONFORMANCE_INTERPRETER_INTERPRETER_H
#define TALLY_TEST_CONFORMANCE_INTERPRETER_INTERPRETER_H

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace conformance {

/// The bits of each element of a row, or of one scalar, with zeros above them.
/// A bool is a byte. An empty scalar argument stands for its default.
using Array = std::vector<uint64_t>;
using Arrays = std::vector<Array>;

/// Runs a kernel as docs/specification.md reads: one op at a time, with every
/// row in memory. It shares only the dialect with the compiler.
class Interpreter {
public:
  /// Throws std::invalid_argument unless `text` holds one valid kernel.
  explicit Interpreter(const std::string &text);

  Arrays run(const Arrays &arguments) const;

private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_INTERPRETER_H
