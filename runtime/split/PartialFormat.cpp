#include "runtime/split/PartialFormat.h"

#include "runtime/bind/Operands.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <zlib.h>

namespace tally::split {

static_assert(std::endian::native == std::endian::little);

static constexpr uint64_t magic = std::bit_cast<uint64_t>(
    std::array<char, 8>{'\x89', 'T', 'A', 'L', 'P', 'R', 'T', '\n'});
static constexpr uint64_t version = 1;
static constexpr size_t wordBytes = sizeof(uint64_t);

static uint64_t checksumOf(std::span<const std::byte> bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()),
                 bytes.size());
}

Partial encodePartial(const CutShare &share, const PartialContents &contents) {
  constexpr size_t sizeWord = 2;
  std::vector<uint64_t> words = {magic,
                                 version,
                                 /*size=*/0,
                                 share.parts.fingerprint,
                                 share.round,
                                 share.isList,
                                 share.shapeOfRows.size()};
  words.insert(words.end(), share.shapeOfRows.begin(), share.shapeOfRows.end());
  words.push_back(share.cuts.size());
  for (size_t strand = 0; strand < share.cuts.size(); ++strand) {
    const std::vector<Range> &ranges = contents.ranges[strand];
    words.insert(words.end(), {share.cuts[strand].length, ranges.size()});
    for (Range range : ranges)
      words.insert(words.end(), {range.begin, range.end});
  }
  words[sizeWord] = (words.size() + 1) * wordBytes + contents.states.size();

  Partial partial;
  partial.reserve(words[sizeWord]);
  auto append = [&](std::span<const std::byte> bytes) {
    partial.insert(partial.end(), bytes.begin(), bytes.end());
  };
  append(as_bytes(std::span(words)));
  append(contents.states);
  uint64_t checksum = checksumOf(partial);
  append(as_bytes(std::span(&checksum, 1)));
  return partial;
}

namespace {

class Decoder {
public:
  Decoder(const CutShare &share, const Partial &partial, size_t number)
      : share(share), partial(partial), number(number), rest(partial) {}

  PartialContents decode() {
    checkEnvelope();
    checkCall();
    PartialContents contents;
    for (size_t strand = 0; strand < share.cuts.size(); ++strand)
      contents.ranges.push_back(readRanges(strand));
    if (rest.size() != nodes * share.rowsPerStrand() *
                           StateLayout(share.currentRound().reduce).bytes())
      fail("is damaged: its states do not suit its ranges");
    contents.states = rest;
    return contents;
  }

private:
  [[noreturn]] void fail(const std::string &cause) const {
    share.fail("partial " + std::to_string(number) + " " + cause);
  }

  uint64_t read() {
    if (rest.size() < wordBytes)
      fail("is cut short, within its header");
    uint64_t word = 0;
    std::memcpy(&word, rest.data(), wordBytes);
    rest = rest.subspan(wordBytes);
    return word;
  }

  void expect(uint64_t ours, const std::string &before,
              const std::string &after = "") {
    if (uint64_t theirs = read(); theirs != ours)
      fail(before + std::to_string(theirs) + after + ", not " +
           std::to_string(ours));
  }

  void checkEnvelope() {
    if (read() != magic)
      fail("is no partial state: it lacks the mark that starts one");
    expect(version, "has format version ");
    if (uint64_t size = read(); size != partial.size())
      fail((partial.size() < size ? "is cut short: it has "
                                  : "is too long: it has ") +
           std::to_string(partial.size()) + " bytes, but its header says " +
           std::to_string(size));
    std::span<const std::byte> body = rest;
    rest = body.last(std::min(body.size(), wordBytes));
    if (read() != checksumOf({partial.data(), partial.size() - wordBytes}))
      fail("is damaged: its checksum is wrong");
    rest = body.first(body.size() - wordBytes);
  }

  void checkCall() {
    if (read() != share.parts.fingerprint)
      fail("is from another kernel, or from this one for other types");
    expect(share.round, "is of round ");
    if (read() != share.isList)
      fail(share.isList ? "is of tensors, but this call has lists"
                        : "is of lists, but this call has none");
    Shape shape;
    for (uint64_t rank = read(); shape.size() < rank;)
      shape.push_back(read());
    if (shape != share.shapeOfRows)
      fail("has rows of shape " + binding::toString(shape) + ", not " +
           binding::toString(share.shapeOfRows));
    expect(share.cuts.size(), "has ", " members");
  }

  std::vector<Range> readRanges(size_t strand) {
    uint64_t length = share.cuts[strand].length;
    expect(length, "has a length of ",
           share.isList ? " for member " + std::to_string(strand) : "");
    std::vector<Range> ranges;
    for (uint64_t count = read(); ranges.size() < count;) {
      Range range{read(), read()};
      if (range.begin >= range.end || range.end > length ||
          (!ranges.empty() && range.begin <= ranges.back().end))
        fail("is damaged: its ranges do not rise within the row");
      ranges.push_back(range);
      nodes += coverRange(range, length).size();
    }
    return ranges;
  }

  const CutShare &share;
  const Partial &partial;
  size_t number;
  std::span<const std::byte> rest;
  size_t nodes = 0;
};

} // namespace

PartialContents decodePartial(const CutShare &share, const Partial &partial,
                              size_t number) {
  return Decoder(share, partial, number).decode();
}

} // namespace tally::split
