// Stands for the program around each example: it has memory and a stream of its
// own, on the CPU or, given the argument `cuda`, on a GPU.

#ifndef TALLY_EXAMPLES_HOST_H
#define TALLY_EXAMPLES_HOST_H

#include <tally/Tally.h>

#include <iostream>

#ifdef EXAMPLE_HAS_CUDA
#include <cuda_runtime_api.h>
#else
using cudaStream_t = struct CUstream_st *;
#endif

/// For a function that serves both: the caller's stream if the data is on a
/// GPU, and else the CPU.
inline tally::Stream &streamFor(const void *data, cudaStream_t stream) {
  if (auto gpu = tally::cudaDeviceOf(data))
    return gpu->stream(stream);
  static const auto cpu = tally::openCpu();
  return cpu->stream();
}

inline void expect(bool holds, const std::string &what) {
  if (!holds)
    throw std::runtime_error("expected " + what);
}

class Host {
public:
  /// Runs an example, and gives the exit status.
  static int run(int argc, char **argv, void (*example)(Host &)) {
    try {
      expect(argc == 1 || (argc == 2 && argv[1] == std::string("cuda")),
             "no argument, or `cuda`");
      Host host(argc == 2);
      example(host);
      std::cout << "right on the " << (host.stream ? "GPU\n" : "CPU\n");
      return 0;
    } catch (const std::exception &error) {
      std::cerr << error.what() << '\n';
      return 1;
    }
  }

  /// A copy on the device, which lasts as long as the example.
  template <typename T>
  T *upload(const std::vector<T> &values) {
    size_t bytes = values.size() * sizeof(T);
    void *memory = blocks.emplace_back(allocate(bytes)).get();
    copy(memory, values.data(), bytes);
    return static_cast<T *>(memory);
  }

  template <typename T>
  std::vector<T> download(const T *data, size_t count) {
    std::vector<T> values(count);
    copy(values.data(), data, count * sizeof(T));
    return values;
  }

  /// Null on the CPU.
  cudaStream_t stream = nullptr;

private:
  explicit Host(bool useGpu) {
#ifdef EXAMPLE_HAS_CUDA
    if (useGpu) {
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      ownedStream.reset(stream, cudaStreamDestroy);
    }
#else
    expect(!useGpu, "the CUDA toolkit when this example was built");
#endif
  }

  std::shared_ptr<void> allocate(size_t bytes) {
#ifdef EXAMPLE_HAS_CUDA
    if (stream) {
      void *memory = nullptr;
      check(cudaMalloc(&memory, bytes));
      return {memory, cudaFree};
    }
#endif
    return std::make_shared<std::max_align_t[]>(
        bytes / sizeof(std::max_align_t) + 1);
  }

  void copy(void *to, const void *from, size_t bytes) {
#ifdef EXAMPLE_HAS_CUDA
    if (stream) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
      return check(cudaStreamSynchronize(stream));
    }
#endif
    std::memcpy(to, from, bytes);
  }

#ifdef EXAMPLE_HAS_CUDA
  static void check(cudaError_t status) {
    if (status != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(status));
  }

  std::shared_ptr<void> ownedStream;
#endif
  std::vector<std::shared_ptr<void>> blocks;
};

#endif // TALLY_EXAMPLES_HOST_H
