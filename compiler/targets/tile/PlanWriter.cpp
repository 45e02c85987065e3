#include "compiler/targets/tile/PlanWriter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::tally;
using Kind = Binding::Kind;

States States::slice(uint64_t first, uint64_t size) const {
  States part = *this;
  for (auto [offset, slot] : llvm::zip(part.offsets, stage->state))
    offset += first * slot.slotBytes();
  part.count = size;
  return part;
}

PlanWriter::PlanWriter(const TiledKernel &kernel,
                       std::vector<unsigned> varyingScalars)
    : kernel(kernel), varyingScalars(std::move(varyingScalars)) {
  plan.machine = kernel.machine;
  plan.codelets = kernel.codelets;
  plan.constants.assign(grainBytes, 0); // For `zero`.
}

uint64_t PlanWriter::allocate(unsigned tile, uint64_t bytes) {
  if (tile >= used.size())
    used.resize(tile + 1);
  if (tile >= plan.tileBytes.size())
    plan.tileBytes.resize(tile + 1);
  uint64_t offset = used[tile];
  used[tile] += llvm::alignTo(bytes, grainBytes);
  plan.tileBytes[tile] = std::max(plan.tileBytes[tile], used[tile]);
  mostBytes = std::max(mostBytes, used[tile]);
  return offset;
}

States PlanWriter::allocateStates(const TiledStage &stage, unsigned tile,
                                  uint64_t count) {
  States states{&stage, tile, {}, count};
  for (const StateSlot &slot : stage.state)
    states.offsets.push_back(allocate(tile, count * slot.slotBytes()));
  return states;
}

Home PlanWriter::allocateHome(uint64_t row, uint64_t length, unsigned tile) {
  Home home{row, length, tile, {}};
  for (const TiledStage &stage : kernel.stages)
    home.totals.push_back(allocateStates(stage, tile, 1));
  return home;
}

void PlanWriter::release(const Mark &mark) {
  used = mark;
  fetched.clear();
}

bool PlanWriter::attempt(llvm::function_ref<void()> addSteps) {
  Mark start = mark();
  std::vector<uint64_t> tileBytes = plan.tileBytes;
  size_t steps = plan.steps.size(), constants = plan.constants.size();
  uint64_t rounds = plan.rounds, earlierMostBytes = mostBytes;
  addSteps();
  release(start);
  if (fits())
    return true;

  refusedBytes = std::exchange(mostBytes, earlierMostBytes);
  plan.tileBytes = std::move(tileBytes);
  plan.steps.resize(steps);
  plan.constants.resize(constants);
  plan.rounds = rounds;
  return false;
}

void PlanWriter::copy(const States &from, const States &to) {
  for (auto [slot, source, target] :
       llvm::zip(from.stage->state, from.offsets, to.offsets))
    copy({onTile(from.tile, source), onTile(to.tile, target),
          from.count * slot.slotBytes()});
}

void PlanWriter::zero(const States &states) {
  for (uint64_t i = 0; i < states.count; ++i)
    for (auto [slot, offset] : llvm::zip(states.stage->state, states.offsets))
      copy({{Place::Space::Constants},
            onTile(states.tile, offset + i * slot.slotBytes()),
            slot.slotBytes()});
}

uint64_t PlanWriter::sendConstants(unsigned tile,
                                   llvm::ArrayRef<uint8_t> bytes) {
  uint64_t offset = allocate(tile, bytes.size());
  copy({{Place::Space::Constants, 0, plan.constants.size()},
        onTile(tile, offset),
        bytes.size()});
  llvm::append_range(plan.constants, bytes);
  return offset;
}

uint64_t PlanWriter::fetch(unsigned tile, const Home &home, Binding binding) {
  ::tally::Copy send{{Place::Space::Argument, binding.position}, {}};
  uint64_t row = home.row;
  if (binding.kind == Kind::Scalar) {
    send.bytes = bytesOf(kernel.signature.arguments[binding.position].dtype);
    send.row = row =
        llvm::is_contained(varyingScalars, binding.position) ? row : 0;
  } else {
    const States &total = home.totals[binding.stage];
    send.from = onTile(total.tile, total.offsets[binding.position]);
    send.bytes = total.stage->state[binding.position].slotBytes();
    if (tile == total.tile)
      return send.from.offset;
  }
  auto [entry, isNew] = fetched.try_emplace(
      {tile, row, binding.kind, binding.stage, binding.position});
  if (isNew) {
    entry->second = allocate(tile, send.bytes);
    send.to = onTile(tile, entry->second);
    copy(send);
  }
  return entry->second;
}

void PlanWriter::addVertex(unsigned codelet, unsigned tile, const Home &home,
                           uint64_t instructions,
                           llvm::function_ref<FieldValue(Binding)> wire) {
  // One row may be a piece of a longer one, which only its call knows.
  FieldValue length = kernel.hasManyRows ? constantField(home.length)
                                         : FieldValue{FieldValue::Kind::Length};
  ::tally::Vertex vertex{tile, codelet, {}, instructions};
  vertex.fields.reserve(kernel.bindings[codelet].size());
  for (Binding binding : kernel.bindings[codelet]) {
    if (binding.kind == Kind::Length)
      vertex.fields.push_back(length);
    else if (binding.kind == Kind::Scalar || binding.kind == Kind::Merged)
      vertex.fields.push_back(arrayField(fetch(tile, home, binding)));
    else
      vertex.fields.push_back(wire(binding));
  }
  vertices.push_back(std::move(vertex));
}

void PlanWriter::endSteps(const std::string &exchange,
                          const std::string &computeSet) {
  if (!copies.empty())
    plan.steps.push_back({exchange, std::exchange(copies, {}), {}});
  if (!vertices.empty())
    plan.steps.push_back({computeSet, {}, std::exchange(vertices, {})});
}
