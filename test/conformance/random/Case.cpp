#include "test/conformance/random/Case.h"
#include "test/conformance/harness/RandomSchedule.h"
#include "test/conformance/harness/StagedScene.h"
#include "test/conformance/harness/Tiles.h"
#include "test/conformance/programs/RandomProgram.h"

#include <bit>

using namespace conformance;
using namespace tally;

Target conformance::targetOf(const Device &device) {
  if (tileOptionsOf(device))
    return Target::Tile;
  return device.isHost() ? Target::Cpu : Target::Gpu;
}

static Signature signatureOf(const std::string &text) {
  return Kernel::fromSource(text, "random.mlir").signature();
}

BoundCall conformance::bindFirstCall(const Case &given) {
  static std::shared_ptr<Device> cpu = openCpu();
  std::unique_ptr<Stream> stream = cpu->createStream();
  Scene scene = given.calls.front().makeScene(signatureOf(given.text));
  return tally::bind(scene.signature, StagedScene(*stream, scene).call, *cpu);
}

TileMapping Case::mapping() const {
  if (mappedTiles == 0)
    return {};
  Random random(calls.front().dataSeed);
  return randomMapping(random, countOf(calls.front().shapes.front()),
                       mappedTiles);
}

static void drawMachine(Case &drawn, Random &random, const Signature &signature,
                        const RowForm &form, unsigned stateBytes) {
  if (!form.isFlat() || drawn.calls.front().shapes.front().size() != 1 ||
      !std::holds_alternative<Whole>(drawn.calls.front().rows) ||
      !random.oneIn(3)) {
    drawn.machine = randomMachine(random, signature, stateBytes);
    return;
  }
  drawn.mappedTiles = random.between(1, 6);
  drawn.calls = {drawn.calls[random.between(drawn.calls.size() / 2,
                                            drawn.calls.size() - 1)]};
  drawn.machine = machineForMapping(random, signature,
                                    countOf(drawn.calls.front().shapes.front()),
                                    drawn.mappedTiles, stateBytes);
}

Case conformance::randomCase(uint64_t seed, Target target) {
  Types types = target == Target::Tile ? Types(tileTypes) : Types(scalarTypes);
  RandomProgram program = randomProgram(seed, types);
  Signature signature = signatureOf(program.text);
  Random random("calls " + std::to_string(seed));
  Case drawn = {.text = program.text,
                .calls =
                    randomCalls(random, signature, types, program.isForLists)};
  if (target != Target::Tile && random.oneIn(2))
    return drawn;

  BoundCall bound = bindFirstCall(drawn);
  const RowForm &form = bound.form;
  if (target == Target::Tile) {
    drawMachine(drawn, random, signature, form, program.stateBytes);
    return drawn;
  }
  bool hasRows = form.kind == RowKind::Grid && form.rowRank != 0;
  // A warp needs up to 64 copies of a state, in 48 KiB of shared memory.
  unsigned warps = std::bit_floor(768 / (program.stateBytes + 8));
  drawn.schedule = randomSchedule(
      random,
      {.isGpu = target == Target::Gpu,
       .mostWorkers = std::clamp(warps, 1U, 32U),
       .kind = form.kind,
       .columns =
           hasRows ? std::max<uint64_t>(bound.extents[form.rowRank - 1], 1) : 0,
       .isOrdered = program.isOrdered});
  return drawn;
}
