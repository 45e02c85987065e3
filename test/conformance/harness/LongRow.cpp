#include "test/conformance/harness/LongRow.h"

using namespace conformance;
using namespace tally;

LongRow::LongRow(Stream &stream, uint64_t length, int8_t filler)
    : stream(stream), memory(stream.device().allocate(length)) {
  std::vector<int8_t> chunk(1 << 25, filler);
  for (uint64_t done = 0; done < length; done += chunk.size())
    stream.upload(memory.get() + done, chunk.data(),
                  std::min<uint64_t>(chunk.size(), length - done));
}

void LongRow::set(uint64_t index, int8_t value) {
  stream.upload(memory.get() + index, &value, 1);
}

int8_t LongRow::get(uint64_t index) const {
  int8_t value = 0;
  stream.download(&value, memory.get() + index, 1);
  return value;
}

View LongRow::view(DType dtype, Array shape, uint64_t first) const {
  return {&stream.device(), memory.get() + first, dtype, std::move(shape)};
}

Arrays LongRow::run(const Subject &subject, uint64_t length) {
  const Signature &signature = subject.signature();
  Operands operands(stream, signature, Arrays(signature.arguments.size()));
  operands.call.arguments.front() =
      view(signature.arguments.front().dtype, {length});
  subject.kernel().launch(stream, operands.call);
  return operands.collect();
}
