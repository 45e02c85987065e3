#include "runtime/LoadedVariant.h"

#include "tally/Error.h"

#include <algorithm>

namespace tally {

static uint64_t addressOf(const std::byte *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// The distance between states that each start at a multiple of 8 bytes.
static size_t strideOf(size_t stateBytes) { return (stateBytes + 7) / 8 * 8; }

/// Room for the two operands of a join and for its result.
static Buffer allocateStaging(Device &device, size_t stateBytes) {
  return device.allocate(3 * strideOf(stateBytes));
}

/// The call on `count` elements of each tensor, from `offset` on.
static BoundCall slice(const Signature &signature, BoundCall call,
                       uint64_t offset, uint64_t count) {
  auto advance = [&](const std::vector<Parameter> &parameters,
                     std::vector<uint64_t> &addresses) {
    for (size_t i = 0; i < parameters.size(); ++i)
      if (parameters[i].isTensor)
        addresses[i] += offset * bytesOf(parameters[i].dtype);
  };
  advance(signature.arguments, call.argumentAddresses);
  advance(signature.results, call.resultAddresses);
  call.count = count;
  return call;
}

static std::string describeRange(const PartialState &partial) {
  return "elements [" + std::to_string(partial.begin) + ", " +
         std::to_string(partial.end) + ") of " +
         std::to_string(partial.rowLength);
}

void LoadedVariant::run(Stream &stream, PlanKind kind, const BoundCall &call,
                        PlanFacts facts) const {
  if (&stream.device() != device.get())
    throw Error(signature.name +
                ": the code is loaded on another device than the stream's");
  runner->run(stream, signature, kind, call, facts);
}

void LoadedVariant::launch(Stream &stream, const BoundCall &call) const {
  run(stream, PlanKind::Whole, call, {.length = call.count});
}

Cost LoadedVariant::costOf(const BoundCall &call) const {
  return runner->costOf(call);
}

size_t LoadedVariant::pieceStateBytes() const {
  if (runner->stateBytes() == 0)
    throw Error(signature.name + ": cannot run piece by piece, which needs a "
                                 "kernel that reduces in one pass over memory");
  return runner->stateBytes();
}

PartialState LoadedVariant::reducePiece(Stream &stream, const BoundCall &call,
                                        Piece piece) const {
  size_t stateBytes = pieceStateBytes();
  checkPiece(piece, call.count);
  uint64_t end = piece.first + call.count;
  PartialState partial{piece.first, end, piece.rowLength,
                       cutIntoSubtrees(piece.first, end)};

  size_t stride = strideOf(stateBytes);
  std::vector<std::byte> states(partial.subtrees.size() * stride);
  Buffer deviceStates = device->allocate(states.size());
  for (size_t i = 0; i < partial.subtrees.size(); ++i) {
    const Subtree &subtree = partial.subtrees[i];
    uint64_t first = subtree.firstLeaf * leafSize;
    uint64_t count = std::min(leafSize << subtree.level, end - first);
    run(stream, PlanKind::Subtree,
        slice(signature, call, first - piece.first, count),
        {.first = first,
         .length = piece.rowLength,
         .stateOut = addressOf(deviceStates.get() + i * stride)});
  }

  stream.download(states.data(), deviceStates.get(), states.size());
  for (size_t i = 0; i < partial.subtrees.size(); ++i) {
    const std::byte *state = states.data() + i * stride;
    partial.subtrees[i].state.assign(state, state + stateBytes);
  }
  return partial;
}

void LoadedVariant::join(Stream &stream, const BoundCall &call,
                         uint64_t rowLength, std::byte *staging, Subtree &lower,
                         const Subtree &upper) const {
  size_t stateBytes = pieceStateBytes();
  std::vector<std::byte> both = lower.state;
  both.insert(both.end(), upper.state.begin(), upper.state.end());
  std::byte *joined = staging + 2 * strideOf(stateBytes);

  stream.upload(staging, both.data(), both.size());
  run(stream, PlanKind::Merge, call,
      {.length = rowLength,
       .statesIn = addressOf(staging),
       .stateCount = 2,
       .stateOut = addressOf(joined)});
  stream.download(lower.state.data(), joined, stateBytes);
  ++lower.level;
}

PartialState LoadedVariant::merge(Stream &stream, const BoundCall &call,
                                  PartialState lower,
                                  const PartialState &upper) const {
  size_t stateBytes = pieceStateBytes();
  checkPartialState(lower, stateBytes);
  checkPartialState(upper, stateBytes);
  if (lower.end != upper.begin || lower.rowLength != upper.rowLength)
    throw Error(signature.name + ": cannot merge " + describeRange(lower) +
                " with " + describeRange(upper) +
                ": they must be neighbours in one row, the lower first");

  Buffer staging = allocateStaging(*device, stateBytes);
  std::vector<Subtree> &subtrees = lower.subtrees;
  for (Subtree next : upper.subtrees) {
    while (!subtrees.empty() && areSiblings(subtrees.back(), next)) {
      join(stream, call, lower.rowLength, staging.get(), subtrees.back(), next);
      next = std::move(subtrees.back());
      subtrees.pop_back();
    }
    subtrees.push_back(std::move(next));
  }
  lower.end = upper.end;
  return lower;
}

void LoadedVariant::finish(Stream &stream, const BoundCall &call,
                           const PartialState &row) const {
  size_t stateBytes = pieceStateBytes();
  checkPartialState(row, stateBytes);
  if (row.begin != 0 || row.end != row.rowLength)
    throw Error(signature.name + ": cannot finish from " + describeRange(row) +
                ": the state must cover the whole row");

  // Each subtree is smaller than the one before, so the tree passes the last
  // one up, past absent siblings, until it meets its neighbour.
  Buffer staging = allocateStaging(*device, stateBytes);
  std::vector<Subtree> subtrees = row.subtrees;
  for (; subtrees.size() > 1; subtrees.pop_back())
    join(stream, call, row.rowLength, staging.get(),
         subtrees[subtrees.size() - 2], subtrees.back());

  if (!subtrees.empty())
    stream.upload(staging.get(), subtrees[0].state.data(), stateBytes);
  run(stream, PlanKind::Finish, call,
      {.length = row.rowLength,
       .statesIn = addressOf(staging.get()),
       .stateCount = subtrees.size()});
  stream.synchronize();
}

} // namespace tally
