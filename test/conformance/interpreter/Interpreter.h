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

/// One tensor of each list.
struct Member {
  uint64_t length = 0;
  /// For each argument, then each result that is a row: the type in which it is
  /// stored, in MLIR's words. Unsigned integers are `ui8` and so on.
  std::vector<std::string> types;

  auto operator<=>(const Member &) const = default;
};

/// Runs a kernel as docs/specification.md reads: one op at a time, with every
/// row in memory. It shares only the dialect with the compiler.
class Interpreter {
public:
  /// Throws std::invalid_argument unless `text` holds one valid kernel.
  explicit Interpreter(const std::string &text);

  /// With `members`, the rows are whole lists: each holds its members' elements
  /// one after the other, as they are stored.
  Arrays run(const Arrays &arguments,
             const std::vector<Member> &members = {}) const;

private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed;
};

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_INTERPRETER_INTERPRETER_H
