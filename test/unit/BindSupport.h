#ifndef TALLY_TEST_UNIT_BINDSUPPORT_H
#define TALLY_TEST_UNIT_BINDSUPPORT_H

#include "runtime/Call.h"
#include "test/unit/Support.h"

namespace tally {

/// Binding reads no memory but offsets, so these tests make up their addresses.
class BindFixture : public testing::Test {
protected:
  using enum DType;
  using Words = std::vector<uint64_t>;
  using Strides = std::vector<int64_t>;

  static Parameter tensor(const char *name, DType dtype,
                          std::optional<unsigned> inPlaceOf = {}) {
    return {name, dtype, true, {}, inPlaceOf};
  }
  static Parameter scalar(const char *name, DType dtype,
                          std::optional<uint64_t> defaultBits = {}) {
    return {name, dtype, false, defaultBits, {}};
  }

  View at(uint64_t address, DType dtype, Words shape = {},
          Strides strides = {}) const {
    return {device.get(), reinterpret_cast<void *>(address), dtype,
            std::move(shape), std::move(strides)};
  }

  BoundCall bound() const { return tally::bind(signature, call, *device); }

  std::shared_ptr<Device> device = openCpu(1);
  Signature signature;
  Call call;
};

} // namespace tally

#endif // TALLY_TEST_UNIT_BINDSUPPORT_H
