#ifndef TALLY_TEST_CONFORMANCE_HARNESS_OPERANDS_H
#define TALLY_TEST_CONFORMANCE_HARNESS_OPERANDS_H

#include "runtime/Call.h"
#include "test/conformance/harness/Random.h"

namespace conformance {

/// Where an operand starts, relative to a multiple of 16 bytes.
enum class Start : uint8_t { Aligned, OneElementIn, OneByteIn };

inline constexpr std::array starts = {Start::Aligned, Start::OneElementIn,
                                      Start::OneByteIn};

/// In bytes.
constexpr unsigned shiftOf(Start start, DType dtype) {
  if (start == Start::Aligned)
    return 0;
  return start == Start::OneByteIn ? 1 : bytesOf(dtype);
}

/// NaN in every float type, so that a stray read shows in the results.
inline constexpr uint8_t argumentFiller = 0xFF;
/// NaN in none, so that a result that was never written cannot pass for one.
inline constexpr uint8_t resultFiller = 0xA5;

/// A way to pass a call's operands, which must not change its results.
struct Placement {
  Start start = Start::Aligned;
  unsigned furtherBytes = 0;
  /// If set, those move only this operand, counting arguments, then results.
  std::optional<size_t> onlyOperand = std::nullopt;
  bool scalarsOnDevice = false;
  /// Each result lies exactly on an argument in memory, while some fit.
  bool resultsOnArguments = false;

  static Placement choose(Random &random, Start start);
  std::string describe() const;
};

/// The operands of one call in a device's memory, between guard bytes.
class Operands {
public:
  Operands(tally::Stream &stream, tally::Signature signature,
           const Arrays &arguments, Placement placement = {});

  /// Waits for the results. Fails the test if any other byte has changed.
  Arrays collect() const;

  tally::Call call;

private:
  struct Slot {
    std::string name;
    size_t offset = 0;
    size_t count = 0;
    unsigned elementBytes = 0;
    size_t end() const { return offset + count * elementBytes; }
  };

  Slot reserve(const tally::Parameter &parameter, size_t position,
               uint8_t filler);
  void placeArguments(const Arrays &arguments);
  void placeResults();
  tally::View view(const tally::Parameter &parameter, const Slot &slot) const;
  std::string locate(size_t offset) const;

  tally::Stream &stream;
  tally::Signature signature;
  Placement placement;
  size_t length = 0;
  std::vector<std::optional<Slot>> argumentSlots;
  std::vector<Slot> resultSlots;
  /// What the memory held before the call.
  std::vector<uint8_t> image;
  tally::Buffer memory;
};

/// The number of elements in the rows among `arguments`.
size_t lengthOf(const tally::Signature &signature, const Arrays &arguments);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_OPERANDS_H
