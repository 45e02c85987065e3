#include "runtime/Fetch.h"

#include "runtime/bind/Operands.h"

#include <algorithm>
#include <atomic>

namespace tally {

Fetch::Fetch(Stream &stream, const Signature &signature)
    : stream(StreamImpl::of(stream)), results(signature.results),
      memory(this->stream.borrowHostMemory(results.size() * sizeof(mark))) {
  std::fill_n(words(), results.size(), mark);
}

size_t Fetch::wait(const BoundCall &call, std::span<Scalar> values) const {
  auto isFetched = [&](size_t i) {
    return call.resultAddresses[i] == reinterpret_cast<uintptr_t>(words() + i);
  };
  // Code that assumes no alignment may store a result byte by byte.
  bool canWatch =
      call.form.rowRank == 0 && call.form.alignment != Alignment::Byte;
  for (size_t i = 0; i < results.size(); ++i)
    canWatch &= isFetched(i);

  if (canWatch)
    stream.waitUntil([this] {
      return std::none_of(
          words(), words() + results.size(), [](uint64_t &word) {
            return std::atomic_ref(word).load(std::memory_order_acquire) ==
                   mark;
          });
    });
  else
    stream.synchronize();

  size_t count = 0;
  for (size_t i = 0; i < results.size(); ++i)
    if (DType dtype = results[i].dtype; isFetched(i))
      values[count++] = {dtype, binding::canonicalBits({dtype, words()[i]})};
  return count;
}

} // namespace tally
