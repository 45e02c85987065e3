#ifndef TALLY_TEST_CONFORMANCE_PROGRAMS_ROWKERNELS_H
#define TALLY_TEST_CONFORMANCE_PROGRAMS_ROWKERNELS_H

#include "test/conformance/harness/DeviceTest.h"
#include "test/conformance/harness/StagedScene.h"

namespace conformance {

/// A few kernels that between them use every part of a lowering. Each form of
/// row costs a compile, so these stand in for the library and the corpus.
enum class RowKernel : uint8_t {
  Hash,        ///< i32. Shows any wrong order, index, length or `init`.
  ByteHash,    ///< i8, with no `init`.
  Argmax,      ///< f32. Carries an index.
  Health,      ///< f32. Many fields, of which some need no order.
  ScaleCheck,  ///< f16. Writes in place, and no field needs an order.
  Map,         ///< i32 and i16. No reduction.
  Stages,      ///< i16. Three of them, with a row and scalars as results.
  OnlyScalars, ///< Scalar results, but no reduction.
};
using RowKernels = std::vector<RowKernel>;

inline const RowKernels rowKernels = {
    RowKernel::Hash,   RowKernel::ByteHash,   RowKernel::Argmax,
    RowKernel::Health, RowKernel::ScaleCheck, RowKernel::Map,
    RowKernel::Stages, RowKernel::OnlyScalars};

std::string nameOf(RowKernel kernel);

/// Tests share it, and so the code that it has compiled.
const Subject &subjectOf(RowKernel kernel);

/// Those of the types that the device has.
std::vector<DType> typesOn(const tally::Stream &stream,
                           std::vector<DType> types);

/// A kernel on a device, with random data to try it on.
struct Trial {
  void onArrays(const Shape &shape, Scene::Rows rows, const Style &style = {});
  void onLists(const std::vector<MemberStyle> &members, Scene::Rows rows,
               const Style &style = {});
  const tally::Signature &signature() const { return subject.signature(); }

  const Subject &subject;
  tally::Stream &stream;
  Random random;
};

/// Adds `suite.name_Kernel` on each device, for each of the kernels.
void addRowTests(const std::string &suite, const std::string &name,
                 const RowKernels &kernels,
                 const std::function<void(Trial &)> &body,
                 Tiles tiles = Tiles::Included);

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_PROGRAMS_ROWKERNELS_H
