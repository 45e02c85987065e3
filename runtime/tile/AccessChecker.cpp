#include "runtime/tile/AccessChecker.h"

#include <algorithm>
#include <utility>

namespace tally {

void AccessChecker::beginTile(TileMemory &tile) {
  memory = &tile;
  for (uint32_t position : earlierWords)
    words[position] = {};
  earlierWords.clear();

  size_t count = (tile.bytes + wordBytes - 1) / wordBytes;
  words.resize(std::max(words.size(), count));
  // So that the hook never allocates, which could throw through generated code.
  runningWords.reserve(count);
}

std::optional<AccessFault> AccessChecker::run(CodeletFunction function,
                                              const uint64_t *fields,
                                              Worker worker) {
  function(fields, worker.number, this, hook);
  recordLastStore();
  compareWithEarlierWorkers(worker);
  return std::exchange(fault, std::nullopt);
}

uint64_t AccessChecker::hook(void *context, uint64_t address, uint64_t bytes,
                             uint64_t isStore) {
  return static_cast<AccessChecker *>(context)->access(address, bytes,
                                                       isStore != 0);
}

uint64_t AccessChecker::access(uint64_t address, uint64_t bytes, bool isStore) {
  recordLastStore();
  uint64_t offset = address - memory->address();
  if (offset > memory->bytes || bytes > memory->bytes - offset)
    return divert(AccessFault::Kind::OutsideTile, offset);

  if (isStore) {
    lastStoreBegin = offset;
    lastStoreEnd = offset + bytes;
  } else if (auto unwritten = memory->findUnwritten(offset, bytes)) {
    return divert(AccessFault::Kind::UnwrittenRead, *unwritten);
  }
  return address;
}

uint64_t AccessChecker::divert(AccessFault::Kind kind, uint64_t offset) {
  if (!fault)
    fault = {kind, static_cast<int64_t>(offset)};
  return reinterpret_cast<uintptr_t>(dummy.data());
}

void AccessChecker::recordLastStore() {
  for (uint64_t offset = lastStoreBegin; offset < lastStoreEnd; ++offset) {
    memory->written[offset] = 1;
    Stores &stores = words[offset / wordBytes].running;
    if (stores.mask == 0)
      runningWords.push_back(offset / wordBytes);

    unsigned shift = 8 * (offset % wordBytes);
    uint32_t mask = uint32_t{0xff} << shift;
    uint32_t value = std::to_integer<uint32_t>(memory->data.get()[offset])
                     << shift;
    stores.varied |= ((stores.value ^ value) & stores.mask & mask) != 0;
    stores.mask |= mask;
    stores.value |= value;
  }
  lastStoreBegin = lastStoreEnd = 0;
}

void AccessChecker::compareWithEarlierWorkers(Worker worker) {
  for (uint32_t position : runningWords) {
    Word &word = words[position];
    Stores stores = std::exchange(word.running, {});
    if (word.earlier.mask == 0) {
      word.earlier = stores;
      word.earlierWorker = worker;
      earlierWords.push_back(position);
      continue;
    }
    bool agree = stores.mask == word.earlier.mask &&
                 stores.value == word.earlier.value && !stores.varied &&
                 !word.earlier.varied;
    if (!agree && !fault)
      fault = {AccessFault::Kind::StoreRace, int64_t{position} * wordBytes,
               word.earlierWorker};
  }
  runningWords.clear();
}

} // namespace tally
