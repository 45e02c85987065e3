#ifndef TALLY_TEST_CONFORMANCE_HARNESS_SCENE_H
#define TALLY_TEST_CONFORMANCE_HARNESS_SCENE_H

#include "test/conformance/harness/Image.h"

namespace conformance {

/// How scalar arguments are passed.
enum class Scalars : uint8_t {
  ByValue,
  LeftOut, ///< If they have a default, and else by value.
  InMemory,
  PerRow,
};

/// A way to pass a call's operands, which must not change a row's results.
struct Style {
  /// Dealt out in turn to the tensor arguments, then the results.
  std::vector<Layout> tensors = {{}};
  Scalars scalars = Scalars::ByValue;
  /// Of the scalars in memory, and of the scalar results.
  Layout perRow = {};
  /// Scalars for each row have the full rank, with 1 on the row's axes.
  bool keepDims = false;
  /// Each result lies exactly on an argument, while some fit.
  bool resultsOnArguments = false;
  /// How a bool scalar in memory is stored: also as u8 or f32.
  DType flagType = DType::Bool;

  bool operator==(const Style &) const = default;
  static Style choose(Random &random, std::vector<Layout> tensors = {{}});
};

/// One tensor of each list.
struct MemberStyle {
  Shape shape;
  /// Dealt out as Style::tensors are. None for the kernel's own types.
  std::vector<DType> types = {};
  /// None for those of the Style.
  std::vector<Layout> tensors = {};
};

/// Segments, by their offsets.
struct Cuts {
  Array offsets;
  DType dtype = DType::I64;
};

/// A call on any kind of row, laid out in an Image.
struct Scene {
  using Regions = std::vector<Region>;
  using Operand = std::variant<tally::Omitted, Region, Regions, tally::Scalar>;
  using Rows = std::variant<tally::Whole, tally::Axes, Cuts, tally::Each>;

  static Scene ofArrays(const tally::Signature &signature, const Shape &shape,
                        Rows rows, const Style &style = {});
  static Scene ofLists(const tally::Signature &signature,
                       const std::vector<MemberStyle> &members, Rows rows,
                       const Style &style = {});

  const tally::Parameter &parameter(size_t operand) const;
  /// Whether this axis of `shape` counts a row's elements.
  bool isAlongRow(size_t axis) const;
  /// That of an array with an element for each row.
  Shape shapeOfRows(bool keepDims) const;

  /// Lays out the offsets that the kernel sees, which are at first the Cuts'.
  void placeOffsets(const Array &values);

  std::string describe() const;

  tally::Signature signature;
  Rows rows;
  bool hasLists = false;
  /// What the tensors broadcast to: one shape, or one for each member.
  std::vector<Shape> shapes = {};
  /// The arguments, then the results.
  std::vector<Operand> operands = {};
  Region offsets = {};
  Image image = {};
};

/// Segments of these lengths, from element `first` on.
Cuts cutsOf(const Array &lengths, uint64_t first = 0, DType dtype = DType::I64);

/// Members of rank 1 and of these lengths, whose types are dealt out in turn.
std::vector<MemberStyle> membersOf(const Array &lengths,
                                   const std::vector<DType> &types = {});

} // namespace conformance

#endif // TALLY_TEST_CONFORMANCE_HARNESS_SCENE_H
