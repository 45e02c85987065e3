#include "runtime/capi/Boundary.h"
#include "tally/KernelFile.h"

using namespace tally;
using namespace tally::capi;

tally_status tally_file_read(const char *path, tally_file **file) {
  return produce(file, [&] {
    return new KernelFile(KernelFile::read(nonNull(path, "path")));
  });
}

tally_status tally_file_from_bytes(const void *bytes, size_t size,
                                   tally_file **file) {
  return produce(file, [&] {
    const auto *first = static_cast<const std::byte *>(nonNull(bytes, "bytes"));
    return new KernelFile(KernelFile::fromBytes({first, size}));
  });
}

void tally_file_free(tally_file *file) {
  delete reinterpret_cast<KernelFile *>(file);
}

tally_status tally_kernel_from_file(const tally_file *file, const char *name,
                                    tally_dtype dtype, tally_kernel **kernel) {
  return produce(kernel, [&] {
    std::optional<DType> type;
    if (dtype != TALLY_ANY_DTYPE)
      type = toDType(dtype);
    return new Kernel(
        reinterpret_cast<const KernelFile *>(nonNull(file, "file"))
            ->kernel(name ? name : "", type));
  });
}

void tally_kernel_free(tally_kernel *kernel) {
  delete reinterpret_cast<Kernel *>(kernel);
}

tally_status tally_cuda_stream(void *handle, tally_stream **stream) {
  return produce(stream, [&] { return &cudaStream(handle); });
}
