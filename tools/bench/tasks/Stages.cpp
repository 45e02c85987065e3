// The examples that reduce each row of a matrix and then map it.

#include "Examples.h"
#include "tools/bench/tasks/SampledWorkload.h"
#include "tools/bench/tasks/Tasks.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

namespace tally::bench {
namespace {

class StageTask : public Task {
public:
  StageTask(std::string name, const char *source, Matrix matrix)
      : matrix(matrix), name(std::move(name)), source(source) {}

  /// A row fits on the chip, so the task needs only one read and one write.
  Facts facts() const override {
    uint64_t bytes = 2 * matrix.elements() * sizeof(float);
    return {name, DType::F32, matrix.elements(), bytes, matrix.columns, 1};
  }

  Kernel kernel() const override {
    return Kernel::fromSource(source, "examples/" + name + ".mlir");
  }

  Call call(const Device &device, const Operands &operands) const override {
    return {{matrix.at(device, operands.a)},
            {matrix.at(device, operands.out)},
            Axes{{1}}};
  }

protected:
  using Transform = llvm::function_ref<void(std::vector<double> &row)>;

  std::unique_ptr<Workload> loadRows(Platform &platform, Transform transform,
                                     llvm::ArrayRef<std::byte> second) const {
    Data data = randomData(DType::F32, matrix.elements(), /*seed=*/1);
    std::vector<double> values = valuesOf(data);
    std::vector<double> row(matrix.columns);
    std::optional<uint64_t> rowStart;
    auto expect = [&](uint64_t index) -> ExpectedElement {
      uint64_t column = index % matrix.columns;
      if (rowStart != index - column) {
        rowStart = index - column;
        for (auto [i, value] : llvm::enumerate(row))
          value = values[(index - column + i) % values.size()];
        transform(row);
      }
      return {row[column], 1e-5 * std::abs(row[column])};
    };
    return loadSampled(platform, facts(),
                       {.input = data,
                        .second = second,
                        .outputs = matrix.elements(),
                        .outputPeriod = std::lcm(values.size(), matrix.columns),
                        .traffic = Traffic::InPlace},
                       expect);
  }

  Matrix matrix;

private:
  std::string name;
  const char *source;
};

class Softmax : public StageTask {
public:
  explicit Softmax(Matrix matrix)
      : StageTask("softmax", examples::softmax, matrix) {}

  std::unique_ptr<Workload> load(Platform &platform) const override {
    auto softmax = [](std::vector<double> &row) {
      for (double &value : row)
        value = std::exp(value);
      double total = llvm::sum_of(row);
      for (double &value : row)
        value /= total;
    };
    return loadRows(platform, softmax, {});
  }
};

class RmsNorm : public StageTask {
public:
  explicit RmsNorm(Matrix matrix)
      : StageTask("rms_norm", examples::rmsNorm, matrix) {}

  Call call(const Device &device, const Operands &operands) const override {
    Call call = StageTask::call(device, operands);
    call.arguments.emplace_back(
        View{&device, operands.b, DType::F32, {matrix.columns}});
    call.arguments.emplace_back(f32Scalar(epsilon));
    return call;
  }

  std::unique_ptr<Workload> load(Platform &platform) const override {
    Data weights = randomData(DType::F32, matrix.columns, /*seed=*/2);
    std::vector<double> factors = valuesOf(weights);
    auto normalise = [&](std::vector<double> &row) {
      double squares =
          std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
      double rms = std::sqrt(squares / row.size() + epsilon);
      for (auto [value, factor] : llvm::zip_equal(row, factors))
        value *= factor / rms;
    };
    return loadRows(platform, normalise, pack(DType::F32, weights.period));
  }

private:
  static constexpr float epsilon = 1e-3;
};

} // namespace

std::shared_ptr<Task> softmaxTask(Matrix matrix) {
  return std::make_shared<Softmax>(matrix);
}

std::shared_ptr<Task> rmsNormTask(Matrix matrix) {
  return std::make_shared<RmsNorm>(matrix);
}

} // namespace tally::bench
