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

PlanWriter::PlanWriter(const TiledKernel &kernel) : kernel(kernel) {
  plan.machine = kernel.machine;
  plan.codelets = kernel.codelets;
  plan.constants.assign(grainBytes, 0); // For `zero`.
  for (const TiledStage &stage : kernel.stages)
    totals.push_back(allocateStates(stage, outputTile, 1));
  keepAllocations();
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

void PlanWriter::keepAllocations() { kept = used; }

void PlanWriter::release() {
  used = kept;
  fetched.clear();
}

void PlanWriter::copy(Place from, Place to, uint64_t bytes) {
  copies.push_back({from, to, bytes});
}

void PlanWriter::copy(const States &from, const States &to) {
  for (auto [slot, source, target] :
       llvm::zip(from.stage->state, from.offsets, to.offsets))
    copy(onTile(from.tile, source), onTile(to.tile, target),
         from.count * slot.slotBytes());
}

void PlanWriter::zero(const States &states) {
  for (uint64_t i = 0; i < states.count; ++i)
    for (auto [slot, offset] : llvm::zip(states.stage->state, states.offsets))
      copy({Place::Space::Constants},
           onTile(states.tile, offset + i * slot.slotBytes()),
           slot.slotBytes());
}

uint64_t PlanWriter::sendConstants(unsigned tile,
                                   llvm::ArrayRef<uint64_t> words) {
  size_t bytes = words.size() * sizeof(uint64_t);
  uint64_t offset = allocate(tile, bytes);
  copy({Place::Space::Constants, 0, plan.constants.size()},
       onTile(tile, offset), bytes);
  llvm::append_range(
      plan.constants,
      llvm::ArrayRef(reinterpret_cast<const uint8_t *>(words.data()), bytes));
  return offset;
}

uint64_t PlanWriter::fetch(unsigned tile, Binding binding) {
  Place from{Place::Space::Argument, binding.position};
  uint64_t bytes = 0;
  if (binding.kind == Kind::Scalar) {
    bytes = bytesOf(kernel.signature.arguments[binding.position].dtype);
  } else {
    const States &total = totals[binding.stage];
    from = onTile(total.tile, total.offsets[binding.position]);
    bytes = total.stage->state[binding.position].slotBytes();
    if (tile == total.tile)
      return from.offset;
  }
  auto [entry, isNew] = fetched.try_emplace(
      {tile, binding.kind, binding.stage, binding.position});
  if (isNew) {
    entry->second = allocate(tile, bytes);
    copy(from, onTile(tile, entry->second), bytes);
  }
  return entry->second;
}

void PlanWriter::addVertex(unsigned codelet, unsigned tile,
                           uint64_t instructions,
                           llvm::function_ref<FieldValue(Binding)> wire) {
  ::tally::Vertex vertex{tile, codelet, {}, instructions};
  for (Binding binding : kernel.bindings[codelet]) {
    if (binding.kind == Kind::Length)
      vertex.fields.push_back({FieldValue::Kind::Length});
    else if (binding.kind == Kind::Scalar || binding.kind == Kind::Merged)
      vertex.fields.push_back({FieldValue::Kind::Array, fetch(tile, binding)});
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
