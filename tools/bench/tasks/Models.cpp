#include "tools/bench/tasks/Models.h"

namespace tally::bench {

/// A weight and a bias.
static void addNormalisation(Shapes &shapes, uint64_t width) {
  shapes.insert(shapes.end(), 2, {width});
}

Shapes gpt2Shapes() {
  constexpr uint64_t width = 768;
  Shapes shapes = {{50257, width}, {1024, width}};
  auto addLinear = [&](uint64_t inputs, uint64_t outputs) {
    shapes.push_back({inputs, outputs});
    shapes.push_back({outputs});
  };
  for (int layer = 0; layer < 12; ++layer) {
    addNormalisation(shapes, width);
    addLinear(width, 3 * width);
    addLinear(width, width);
    addNormalisation(shapes, width);
    addLinear(width, 4 * width);
    addLinear(4 * width, width);
  }
  addNormalisation(shapes, width);
  return shapes;
}

Shapes resnet50Shapes() {
  Shapes shapes;
  auto addConvolution = [&](uint64_t inputs, uint64_t outputs, uint64_t size) {
    shapes.push_back({outputs, inputs, size, size});
    addNormalisation(shapes, outputs);
  };
  uint64_t channels = 64;
  addConvolution(3, channels, 7);
  uint64_t width = 64;
  for (int blocks : {3, 4, 6, 3}) {
    for (int block = 0; block < blocks; ++block) {
      addConvolution(channels, width, 1);
      addConvolution(width, width, 3);
      addConvolution(width, 4 * width, 1);
      if (block == 0)
        addConvolution(channels, 4 * width, 1);
      channels = 4 * width;
    }
    width *= 2;
  }
  shapes.push_back({1000, channels});
  shapes.push_back({1000});
  return shapes;
}

} // namespace tally::bench
