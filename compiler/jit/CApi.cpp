// The part of the C API that needs LLVM.

#include "runtime/capi/Boundary.h"

using namespace tally;
using namespace tally::capi;

tally_status tally_kernel_from_source(const char *text, const char *name,
                                      tally_kernel **kernel) {
  return produce(kernel, [&] {
    return new Kernel(Kernel::fromSource(nonNull(text, "text"), "<source>",
                                         name ? name : ""));
  });
}

tally_status tally_kernel_from_library(const char *name, tally_dtype dtype,
                                       tally_kernel **kernel) {
  return produce(kernel, [&] {
    return new Kernel(
        Kernel::fromLibrary(nonNull(name, "name"), toDType(dtype)));
  });
}

tally_status tally_cpu_stream(tally_stream **stream) {
  return produce(stream, [] {
    // Never closed, so that the stream still serves while the process ends.
    static const auto &cpu = *new std::shared_ptr(openCpu());
    return &cpu->stream();
  });
}
