#include "runtime/split/ReduceNodes.h"

#include "runtime/bind/Operands.h"

#include <algorithm>

namespace tally::split {

using Strand = std::vector<Joiner::Known>;

/// Gives each of the launch's rows a state.
static Bytes launch(const Joiner &joiner, Call call, size_t rows,
                    Temporaries &temporaries) {
  Stream &stream = joiner.share.stream;
  Bytes states(rows * joiner.layout.bytes());
  std::byte *onDevice = temporaries.allocate(states.size());
  call.results = joiner.layout.view(&stream.device(), onDevice, {rows});
  joiner.share.currentRound().reduce.launch(stream, call);
  stream.download(states.data(), onDevice, states.size());
  return states;
}

/// With the rows laid end to end, each node of each is a segment. Offsets cut a
/// tensor anywhere, whatever its strides.
static void reduceTensors(Joiner &joiner, const Strand &nodes) {
  const CutShare &share = joiner.share;
  uint64_t rowCount = share.rowsPerStrand(), count = share.counts[0];
  std::vector<LaunchRow> rows;
  std::vector<uint64_t> offsets;
  for (uint64_t row = 0; row < rowCount; ++row)
    for (Joiner::Known known : nodes) {
      uint64_t index = known.node.first();
      rows.push_back({row, index});
      offsets.push_back(row * count + index - share.cuts[0].first);
    }
  offsets.push_back(rowCount * count);

  Temporaries temporaries(share.stream);
  Call call{
      joiner.scalars.spreadOver(rows, temporaries),
      {},
      Segments{temporaries.upload(DType::I64, as_bytes(std::span(offsets)))}};
  std::vector<size_t> axes = share.keptAxes;
  axes.insert(axes.end(), share.reducedAxes.begin(), share.reducedAxes.end());
  for (size_t i = 0; i < call.arguments.size(); ++i)
    if (share.isTensor(i))
      call.arguments[i] = pickAxes(
          broadcast(std::get<View>(share.call.arguments[i]), share.shapeOf()),
          axes);

  Bytes states = launch(joiner, std::move(call), rows.size(), temporaries);
  size_t bytes = joiner.layout.bytes();
  const std::byte *next = states.data();
  for (uint64_t row = 0; row < rowCount; ++row)
    for (Joiner::Known known : nodes) {
      std::copy_n(next, bytes, &joiner.statesOf(known.slot)[row * bytes]);
      next += bytes;
    }
}

/// Appends a tensor for each node of a member.
static void sliceMember(View member, const Strand &nodes, Range range,
                        bool isUnread, Temporaries &temporaries, List &slices) {
  if (nodes.size() == 1) {
    slices.push_back(std::move(member));
    return;
  }
  if (!isUnread && !binding::isDense(member))
    member = temporaries.copyDense(member);
  for (Joiner::Known known : nodes) {
    uint64_t first = known.node.first();
    View &slice = slices.emplace_back(
        View{member.device, nullptr, member.dtype, /*shape=*/{}});
    if (!isUnread)
      slice.data = static_cast<std::byte *>(member.data) +
                   (first - range.begin) * bytesOf(member.dtype);
    if (known.node.level != 0)
      slice.shape = {std::min(known.node.last() + 1, range.end) - first};
  }
}

/// Each node is a member of a new list, which keeps the types that lists allow.
static void reduceLists(Joiner &joiner, std::span<const Strand> members,
                        Joiner::Slot firstSlot) {
  const CutShare &share = joiner.share;
  std::vector<LaunchRow> rows;
  for (size_t member = 0; member < members.size(); ++member)
    for (Joiner::Known known : members[member])
      rows.push_back({member, known.node.first()});

  Temporaries temporaries(share.stream);
  Call call{joiner.scalars.spreadOver(rows, temporaries), {}, Each()};
  const Signature &signature = share.currentRound().reduce.signature();
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (!share.isTensor(i))
      continue;
    const List &list = std::get<List>(share.call.arguments[i]);
    List &slices = call.arguments[i].emplace<List>();
    slices.reserve(rows.size());
    for (size_t member = 0; member < members.size(); ++member)
      if (!members[member].empty())
        sliceMember(broadcast(list[member], share.shapeOf(member)),
                    members[member], share.rangeOf(member),
                    signature.arguments[i].isUnread, temporaries, slices);
  }
  std::ranges::copy(launch(joiner, std::move(call), rows.size(), temporaries),
                    joiner.statesOf(firstSlot, rows.size()).begin());
}

std::vector<Strand> reduceNodes(Joiner &joiner) {
  const CutShare &share = joiner.share;
  std::vector<Strand> strands(share.cuts.size());
  Joiner::Slot firstSlot = joiner.add(0);
  for (size_t strand = 0; strand < strands.size(); ++strand) {
    std::vector<Node> nodes = coverRange(
        share.rangeOf(strand), share.cuts[strand].length, Nodes::Contiguous);
    std::ranges::sort(nodes, {}, &Node::first);
    Joiner::Slot slot = joiner.add(nodes.size());
    for (Node node : nodes)
      strands[strand].push_back({node, slot++});
  }
  if (joiner.slotBytes == 0 || std::ranges::all_of(strands, &Strand::empty))
    return strands;
  if (share.isList)
    reduceLists(joiner, strands, firstSlot);
  else
    reduceTensors(joiner, strands.front());
  return strands;
}

} // namespace tally::split
