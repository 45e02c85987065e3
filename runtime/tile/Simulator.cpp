#include "runtime/tile/Simulator.h"

#include "runtime/cpu/DefaultFloatingPoint.h"
#include "runtime/tile/AccessChecker.h"
#include "tally/Error.h"

#include <algorithm>
#include <map>
#include <random>

namespace tally {
namespace {

using std::to_string;
using Space = Place::Space;

std::string describe(const Place &place) {
  switch (place.space) {
  case Space::Tile:
    return "tile " + to_string(place.index);
  case Space::Argument:
    return "argument " + to_string(place.index);
  case Space::Result:
    return "result " + to_string(place.index);
  case Space::StatesIn:
    return "the states to merge";
  case Space::StateOut:
    return "the merged state";
  case Space::Constants:
    return "the constants";
  }
  __builtin_unreachable();
}

uint64_t allowAccess(void *, uint64_t address, uint64_t, uint64_t) {
  return address;
}

class Simulator {
public:
  Simulator(Device &device, const TileOptions &options, const TilePlan &plan,
            std::span<const CodeletFunction> codelets, const HostSide &host)
      : plan(plan), codelets(codelets), host(host), checking(options.checking),
        random(options.shuffleSeed) {
    checkFit();
    for (uint64_t bytes : plan.tileBytes)
      tiles.push_back({device.allocate(bytes), bytes,
                       std::vector<uint8_t>(checking ? bytes : 0)});
  }

  void run() {
    for (const TileStep &next : plan.steps) {
      step = &next;
      exchange();
      compute();
    }
  }

private:
  [[noreturn]] void fail(const std::string &cause) const {
    std::string where(host.kernelName);
    if (step)
      where += ": step " + to_string(step - plan.steps.data()) + " (" +
               step->name + ")";
    throw Error(where + ": " + cause);
  }

  void checkFit() const {
    const TileMachine &machine = plan.machine;
    if (plan.tileBytes.size() > machine.tiles)
      fail("the plan needs " + to_string(plan.tileBytes.size()) +
           " tiles, but the machine has " + to_string(machine.tiles));
    for (size_t tile = 0; tile < plan.tileBytes.size(); ++tile)
      if (plan.tileBytes[tile] > machine.dataBytes())
        fail("the plan needs " + to_string(plan.tileBytes[tile]) +
             " bytes on tile " + to_string(tile) + ", which has " +
             to_string(machine.dataBytes()) + " for data");
  }

  /// All of the memory that `place` is in, which is none if there is no such.
  Region regionOf(const Place &place, uint64_t row) const {
    switch (place.space) {
    case Space::Tile:
      if (place.index >= tiles.size())
        return {};
      return {tiles[place.index].address(), tiles[place.index].bytes};
    case Space::Argument:
    case Space::Result:
      return host.findOperand(place, row);
    case Space::StatesIn:
      return host.statesIn;
    case Space::StateOut:
      return host.stateOut;
    case Space::Constants:
      return {reinterpret_cast<uintptr_t>(plan.constants.data()),
              plan.constants.size()};
    }
    __builtin_unreachable();
  }

  void read(const Copy &copy, std::byte *to) const {
    regionOf(copy.from, copy.row).read(copy.from.offset, copy.bytes, to);
  }

  /// The flags of the bytes from `place` on, or null if none are kept.
  uint8_t *writtenAt(const Place &place) {
    if (!checking || place.space != Space::Tile)
      return nullptr;
    return tiles[place.index].written.data() + place.offset;
  }

  void checkCopy(const Copy &copy) const {
    for (const Place &place : {copy.from, copy.to}) {
      uint64_t bytes = regionOf(place, copy.row).bytes;
      if (place.offset > bytes || copy.bytes > bytes - place.offset)
        fail("copy out of bounds: " + to_string(copy.bytes) +
             " bytes at offset " + to_string(place.offset) + " of " +
             describe(place) + ", which has " + to_string(bytes));
    }
    if (copy.to.space == Space::Tile)
      return;
    if (copy.to.space != Space::Result && copy.to.space != Space::StateOut)
      fail("copy into " + describe(copy.to) + ", which is only for reading");
    if (checking && copy.from.space == Space::Tile)
      if (auto offset = tiles[copy.from.index].findUnwritten(copy.from.offset,
                                                             copy.bytes))
        fail("read of unwritten memory: " + describe(copy.from) + ", offset " +
             to_string(*offset) + ", by a copy to " + describe(copy.to));
  }

  /// The copies happen at once, so all are read before any is written.
  void exchange() {
    // Most bytes come in from the host, and those need not wait in transit.
    std::vector<const Copy *> loads, others;
    for (const Copy &copy : step->copies) {
      if (copy.bytes == 0)
        continue;
      checkCopy(copy);
      bool isLoad =
          copy.from.space != Space::Tile && copy.to.space == Space::Tile;
      (isLoad ? loads : others).push_back(&copy);
    }

    std::vector<std::byte> transit;
    std::vector<uint8_t> transitWritten;
    for (const Copy *copy : others) {
      transit.resize(transit.size() + copy->bytes);
      read(*copy, &transit[transit.size() - copy->bytes]);
      if (const uint8_t *written = writtenAt(copy->from))
        transitWritten.insert(transitWritten.end(), written,
                              written + copy->bytes);
      else if (checking)
        transitWritten.resize(transit.size(), 1);
    }

    for (const Copy *copy : loads) {
      read(*copy, tiles[copy->to.index].data.get() + copy->to.offset);
      if (uint8_t *written = writtenAt(copy->to))
        std::memset(written, 1, copy->bytes);
    }
    size_t position = 0;
    for (const Copy *copy : others) {
      regionOf(copy->to, copy->row)
          .write(copy->to.offset, copy->bytes, &transit[position]);
      if (uint8_t *written = writtenAt(copy->to))
        std::memcpy(written, &transitWritten[position], copy->bytes);
      position += copy->bytes;
    }
  }

  /// Tiles share nothing, so only the order within each can matter.
  void compute() {
    std::map<unsigned, std::vector<Worker>> workersOfTile;
    for (unsigned i = 0; i < step->vertices.size(); ++i) {
      const Vertex &vertex = step->vertices[i];
      checkVertex(vertex);
      bool isMulti = plan.codelets[vertex.codelet].isMultiVertex;
      for (unsigned n = 0; n < (isMulti ? plan.machine.workers : 1); ++n)
        workersOfTile[vertex.tile].push_back({i, n});
    }

    for (auto &[tile, workers] : workersOfTile) {
      if (checking) {
        std::ranges::shuffle(workers, random);
        checker.beginTile(tiles[tile]);
      }
      for (Worker worker : workers)
        runWorker(worker);
    }
  }

  void checkVertex(const Vertex &vertex) const {
    if (vertex.codelet >= std::min(codelets.size(), plan.codelets.size()))
      fail("there is no codelet " + to_string(vertex.codelet));
    const Codelet &codelet = plan.codelets[vertex.codelet];
    if (vertex.tile >= tiles.size())
      fail(codelet.name + " is on tile " + to_string(vertex.tile) +
           ", which has no memory");
    if (vertex.fields.size() != codelet.fieldNames.size())
      fail(codelet.name + " has " + to_string(codelet.fieldNames.size()) +
           " fields, but its vertex has " + to_string(vertex.fields.size()));
  }

  void runWorker(Worker worker) {
    const Vertex &vertex = step->vertices[worker.vertex];
    CodeletFunction function = codelets[vertex.codelet];
    const uint64_t *fields = packFields(vertex);
    if (!checking)
      function(fields, worker.number, nullptr, allowAccess);
    else if (auto fault = checker.run(function, fields, worker))
      report(*fault, worker);
  }

  /// The words of a CodeletFunction, followed by those of the spans.
  const uint64_t *packFields(const Vertex &vertex) {
    size_t count = 0;
    for (const FieldValue &field : vertex.fields)
      count += 2 + 2 * field.spans.size();
    fieldWords.resize(count);

    uint64_t base = tiles[vertex.tile].address();
    uint64_t *word = fieldWords.data();
    uint64_t *spanWord = word + vertex.fields.size();
    for (const FieldValue &field : vertex.fields) {
      switch (field.kind) {
      case FieldValue::Kind::Constant:
        *word++ = field.value;
        break;
      case FieldValue::Kind::First:
        *word++ = field.value + host.first;
        break;
      case FieldValue::Kind::Length:
        *word++ = host.length;
        break;
      case FieldValue::Kind::Array:
        *word++ = base + field.value;
        break;
      case FieldValue::Kind::Spans:
        *word++ = reinterpret_cast<uintptr_t>(spanWord);
        *spanWord++ = field.spans.size();
        for (const Span &span : field.spans) {
          *spanWord++ = base + span.offset;
          *spanWord++ = span.elements;
        }
        break;
      }
    }
    return fieldWords.data();
  }

  std::string describeWorker(Worker worker) const {
    const Codelet &codelet =
        plan.codelets[step->vertices[worker.vertex].codelet];
    std::string vertex =
        "vertex " + to_string(worker.vertex) + " (" + codelet.name + ")";
    if (!codelet.isMultiVertex)
      return vertex;
    return "worker " + to_string(worker.number) + " of " + vertex;
  }

  [[noreturn]] void report(const AccessFault &fault, Worker worker) const {
    unsigned tile = step->vertices[worker.vertex].tile;
    std::string facts = "tile " + to_string(tile) + ", offset " +
                        to_string(fault.offset) + ", by " +
                        describeWorker(worker);
    switch (fault.kind) {
    case AccessFault::Kind::OutsideTile:
      fail("access outside the tile: " + facts + "; the tile holds " +
           to_string(tiles[tile].bytes) + " bytes");
    case AccessFault::Kind::UnwrittenRead:
      fail("read of unwritten memory: " + facts);
    case AccessFault::Kind::StoreRace:
      fail("different stores into one 32-bit word: " + facts + " and " +
           describeWorker(fault.rival));
    }
    __builtin_unreachable();
  }

  AccessChecker checker;
  const TilePlan &plan;
  std::span<const CodeletFunction> codelets;
  const HostSide &host;
  bool checking;
  std::mt19937_64 random;

  std::vector<TileMemory> tiles;
  const TileStep *step = nullptr;
  std::vector<uint64_t> fieldWords;
};

} // namespace

void simulate(Device &device, const TileOptions &options, const TilePlan &plan,
              std::span<const CodeletFunction> codelets, const HostSide &host) {
  DefaultFloatingPoint environment;
  Simulator(device, options, plan, codelets, host).run();
}

} // namespace tally
