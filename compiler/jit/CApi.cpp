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
    // One stream, even if the process later gets other cores.
    static Stream &first = openCpu()->stream();
    return &first;
  });
}
