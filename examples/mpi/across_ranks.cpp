// Prints the same for any number of ranks, to the last bit.

#include <tally/Mpi.h>

#include <cmath>
#include <cstdio>

using namespace tally;

/// The sum of all ranks' elements, laid end to end.
static float sumOfAll(MPI_Comm comm, Stream &stream, std::span<float> mine) {
  Cut cut = mpi::cutByRank(comm, mine.size());
  return mpi::fetch<float>(comm, cut, lib::sum.of(DType::F32), stream, mine);
}

/// For each element, the value of greatest magnitude on any rank.
static void keepLargest(MPI_Comm comm, std::span<float> data) {
  static const mpi::Op largest([] {
    KernelBuilder k("largest");
    Expr a = k.row<float>("a");
    Expr b = k.row<float>("b");
    k.result("result", select(abs(b) > abs(a), b, a));
    return k.finish();
  }());
  MPI_Allreduce(MPI_IN_PLACE, data.data(), int(data.size()), MPI_FLOAT, largest,
                comm);
}

int main(int argc, char **argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // Terms of 1 - 1/2 + 1/3..., of which each rank holds more than the last.
  auto startOf = [&](int r) { return 100000LL * r * r / ranks / ranks; };
  std::vector<float> terms, peaks(2);
  for (long long i = startOf(rank); i < startOf(rank + 1); ++i) {
    terms.push_back((i % 2 ? -1.0f : 1.0f) / float(i + 1));
    if (std::abs(terms.back()) > std::abs(peaks[i % 2]))
      peaks[i % 2] = terms.back();
  }

  auto cpu = openCpu(1);
  float total = sumOfAll(MPI_COMM_WORLD, cpu->stream(), terms);
  keepLargest(MPI_COMM_WORLD, peaks);
  if (rank == ranks - 1)
    std::printf("sum %.9g, largest terms %g and %g\n", total, peaks[0],
                peaks[1]);
  MPI_Finalize();
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
