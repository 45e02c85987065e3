// The forms and words of grids, segments and lists.

#include "test/unit/BindSupport.h"

namespace tally {
namespace {

using enum Stepping;
using Steppings = std::vector<Stepping>;

class BindGrid : public BindFixture {
protected:
  BindGrid() {
    signature = {"sum",
                 {tensor("x", F32), scalar("init", F32, 0)},
                 {scalar("result", F32)}};
  }

  BoundCall sum(const View &x, const Rows &rows, const View &result) {
    call = {{x}, {result}, rows};
    return bound();
  }

  static constexpr uint64_t in = 1 << 20, out = 1 << 30;
};

TEST_F(BindGrid, MergesWhatRunsOnAndDropsExtentsOfOne) {
  BoundCall flat =
      sum(at(in, F32, {2, 1, 3}, {12, 999, 4}), Whole{}, at(out, F32));
  EXPECT_EQ(flat.form, RowForm());
  EXPECT_TRUE(flat.extents.empty());

  BoundCall grid =
      sum(at(in, F32, {2, 3, 4, 5}), Axes{{-1, 2}}, at(out, F32, {2, 3}));
  EXPECT_EQ(grid.form, RowForm{.rowRank = 1});
  EXPECT_EQ(grid.rows, 6u);
  EXPECT_EQ(grid.count, 20u);
  EXPECT_EQ(grid.extents, (Words{6, 20}));
  EXPECT_EQ(grid.strides, (Words{80, 4, 0, 0, 4, 0}));
}

TEST_F(BindGrid, ElementsKeepTheirOrder) {
  BoundCall grid = sum(at(in, F32, {2, 3}, {4, -8}), Whole{}, at(out, F32));
  EXPECT_EQ(grid.extents, (Words{2, 3}));
  EXPECT_EQ(grid.strides, (Words{4, -uint64_t{8}, 0, 0, 0, 0}));
  EXPECT_EQ(grid.form.steppings, (Steppings{Strided, Strided, Strided}));
}

TEST_F(BindGrid, RowsAreOrderedByTheFirstTensorsStrides) {
  View x = at(in, F32, {4, 8, 5}, {4, 16, 128});
  EXPECT_EQ(sum(x, Axes{{2}}, at(out, F32, {4, 8})).extents, (Words{8, 4, 5}));
  EXPECT_EQ(bound().form.steppings, (Steppings{Across, Strided, Strided}));
  EXPECT_EQ(sum(x, Axes{{2}}, at(out, F32, {4, 8}, {4, 16})).extents,
            (Words{32, 5}));
}

TEST_F(BindGrid, AScalarGoesAcrossUnlessThatCostsTheAlignment) {
  RowForm form = sum(at(in, F32, {5, 8}), Axes{{0}}, at(out, F32, {8})).form;
  EXPECT_EQ(form.steppings, (Steppings{Across, Strided, Across}));
  EXPECT_EQ(form.alignment, Alignment::Vector);

  form = sum(at(in, F32, {5, 8}), Axes{{0}}, at(out + 4, F32, {8})).form;
  EXPECT_EQ(form.steppings, (Steppings{Across, Strided, Strided}));
  EXPECT_EQ(form.alignment, Alignment::Vector);

  form = sum(at(in, F32, {5, 7}), Axes{{0}}, at(out + 4, F32, {7})).form;
  EXPECT_EQ(form.steppings, (Steppings{Across, Strided, Across}));
  EXPECT_EQ(form.alignment, Alignment::Element);
}

TEST_F(BindGrid, AlignmentCoversAddressesStridesAndRuns) {
  auto alignmentOf = [&](const View &x, uint64_t result = out) {
    return sum(x, Axes{{1}}, at(result, F32, {x.shape[0]})).form.alignment;
  };
  EXPECT_EQ(alignmentOf(at(in, F32, {1, 7})), Alignment::Vector);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 8}, {48, 4})), Alignment::Vector);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 7}, {48, 4})), Alignment::Element);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 8}, {40, 4})), Alignment::Element);
  EXPECT_EQ(alignmentOf(at(in + 8, F32, {2, 8})), Alignment::Element);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 8}, {34, 4})), Alignment::Byte);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 8}, {48, 5})), Alignment::Byte);
  EXPECT_EQ(alignmentOf(at(in, F32, {2, 8}), out + 2), Alignment::Byte);
}

TEST_F(BindGrid, RowsOfOneElementOrNoneAreDense) {
  BoundCall ones = sum(at(in, F32, {3}, {-40}), Axes{}, at(out, F32, {3}));
  EXPECT_EQ(ones.extents, (Words{3, 1}));
  EXPECT_TRUE(ones.form.steppings.empty());

  BoundCall empty =
      sum(at(1, F32, {3, 0}, {7, 9}), Axes{{1}}, at(out, F32, {3}));
  EXPECT_EQ(empty.form, RowForm{.rowRank = 1});
  EXPECT_EQ(empty.extents, (Words{3, 0}));
  EXPECT_EQ(sum(at(0, F32, {0, 3}), Axes{{1}}, at(0, F32, {0})).rows, 0u);
}

TEST_F(BindGrid, ScalarsHaveTheShapeOfTheRows) {
  View x = at(in, F32, {2, 5, 3});
  Words strides = sum(x, Axes{{1}}, at(out, F32, {2, 3})).strides;
  EXPECT_EQ(sum(x, Axes{{1}}, at(out, F32, {2, 1, 3})).strides, strides);
  EXPECT_EQ(resultShape(signature, call, /*isTensor=*/false), (Words{2, 3}));

  call.arguments.emplace_back(at(4096, F32, {3}));
  EXPECT_EQ(bound().strides, (Words{60, 4, 12, 0, 4, 0, 12, 4, 0}));
  call.arguments[1] = at(4096, F32, {2});
  EXPECT_ERROR(bound(), "argument 'init' has shape [2], but the rows have "
                        "shape [2, 3]");
  for (const Words &shape : {Words{}, {3}, {1, 3}, {2, 5, 3}, {6}})
    EXPECT_ERROR(sum(x, Axes{{1}}, at(out, F32, shape)),
                 "but the rows have shape [2, 3]");
}

TEST_F(BindGrid, RefusesWrongAxes) {
  View x = at(in, F32, {2, 3});
  EXPECT_ERROR(sum(x, Axes{{2}}, at(out, F32)), "[2, 3] have no axis 2");
  EXPECT_ERROR(sum(x, Axes{{-3}}, at(out, F32)), "have no axis -3");
  EXPECT_ERROR(sum(x, Axes{{1, -1}}, at(out, F32)), "axis 1 is named twice");
  EXPECT_ERROR(sum(x, Each{}, at(out, F32)), "argument 'x' must be a list");
}

TEST_F(BindGrid, ArgumentsBroadcastUnlessTheyAreWritten) {
  signature = {
      "add", {tensor("a", F32), tensor("b", F32)}, {tensor("a", F32, 0)}};
  call = {{at(in, F32, {2, 3}), at(out, F32, {2, 1})}, {}};
  EXPECT_EQ(bound().strides, (Words{12, 4, 4, 0, 12, 4}));
  EXPECT_EQ(bound().form.steppings, (Steppings{Dense, Strided, Dense}));
  std::swap(call.arguments[0], call.arguments[1]);
  EXPECT_ERROR(bound(), "argument 'a' has shape [2, 1], but the arguments "
                        "broadcast to [2, 3]");
  call.arguments[0] = at(out, F32, {4, 2, 2});
  EXPECT_ERROR(bound(), "argument 'b' has shape [2, 3], but argument 'a' has "
                        "shape [4, 2, 2]");
}

class BindSegments : public BindGrid {
protected:
  template <typename Integer>
  BoundCall cut(DType dtype, std::vector<Integer> offsets) {
    return sum(at(in, F32, {2, 5}),
               Segments{{nullptr, offsets.data(), dtype, {offsets.size()}}},
               at(out, F32, {offsets.size() - 1}));
  }
};

TEST_F(BindSegments, CountsRowsThenTheWholeData) {
  BoundCall segments = cut<int32_t>(I32, {1, 1, 4, 10});
  EXPECT_EQ(segments.form, (RowForm{.kind = RowKind::Segments,
                                    .rowRank = 1,
                                    .alignment = Alignment::Element,
                                    .offsets = I32}));
  EXPECT_EQ(segments.rows, 3u);
  EXPECT_EQ(segments.count, 10u);
  EXPECT_EQ(segments.extents, (Words{3, 10}));
  EXPECT_EQ(segments.strides, (Words{0, 4, 0, 0, 4, 0}));
}

TEST_F(BindSegments, MisalignedOffsetsMakeTheFormByte) {
  std::vector<uint64_t> zeros(3);
  View offsets = at(reinterpret_cast<uintptr_t>(zeros.data()) + 4, I64, {2});
  BoundCall segments =
      sum(at(in, F32, {4}), Segments{offsets}, at(out, F32, {1}));
  EXPECT_EQ(segments.form.alignment, Alignment::Byte);
  EXPECT_EQ(segments.offsets, reinterpret_cast<uintptr_t>(offsets.data));

  offsets.dtype = F32;
  call.rows = Segments{offsets};
  EXPECT_ERROR(bound(), "offsets must have type i32, u32, i64 or u64, not f32");
  offsets.dtype = I32;
  offsets.strides = {8};
  call.rows = Segments{offsets};
  EXPECT_ERROR(bound(), "offsets must be dense");
  offsets.strides = {};
  call.rows = Segments{offsets};
  call.results[0] = View{nullptr, offsets.data, F32, {1}};
  EXPECT_ERROR(bound(), "result 'result' overlaps the array of offsets");
}

TEST_F(BindSegments, RefusesWrongOffsetsOnTheHost) {
  EXPECT_ERROR(cut<int32_t>(I32, {-1, 2}),
               "offsets[0] is -1, which is negative");
  EXPECT_ERROR(cut<int64_t>(I64, {0, 5, 4}),
               "offsets[2] is 4, which falls from 5");
  EXPECT_ERROR(cut<uint32_t>(U32, {0, 11}), "past the end of the data's 10");
  EXPECT_ERROR(cut<uint64_t>(U64, {0, UINT64_MAX}), "past the end");
  EXPECT_ERROR(cut<uint64_t>(U64, {}), "must have shape [n + 1]");
}

class BindLists : public BindFixture {
protected:
  BindLists() {
    signature = {"scale",
                 {tensor("x", F32)},
                 {tensor("x", F32, 0), scalar("found", Bool)}};
  }

  BoundCall whole(List members) {
    call = {{std::move(members)}, {Omitted{}, at(8, Bool)}};
    return bound();
  }
  BoundCall each(const List &members) {
    call = {{members}, {Omitted{}, at(8, Bool, {members.size()})}, Each{}};
    return bound();
  }

  static Words column(const BoundCall &list, uint64_t byteOffset) {
    auto first = list.table.begin() + byteOffset / sizeof(uint64_t);
    return {first, first + list.rows};
  }
};

TEST_F(BindLists, DenseMembersNeedOnlyTheirAddresses) {
  List members = {at(1024, F32, {2, 3}), at(3, F16, {0, 2}, {5, 7}),
                  at(2048, F32, {1, 5}, {0, 4}), at(0, F32, {0})};
  BoundCall list = whole(members);
  EXPECT_EQ(list.form, RowForm{.kind = RowKind::List});
  EXPECT_EQ(list.rows, 4u);
  EXPECT_EQ(list.count, 11u);
  EXPECT_EQ(list.table, (Words{0, 6, 6, 11, 11, 0, 0, 0, 0, 1024, 0, 2048, 0}));
  EXPECT_EQ(list.argumentAddresses[0], 72u);
  EXPECT_EQ(list.resultAddresses, (Words{72, 8}));

  EXPECT_EQ(each(members).form, (RowForm{.kind = RowKind::Each, .rowRank = 1}));
  EXPECT_EQ(bound().extents[0], 4u);
  EXPECT_EQ(bound().strides[4], 1u);
  EXPECT_EQ(whole({}).table, Words{0});
}

TEST_F(BindLists, StridedMembersGetAColumnOfStrides) {
  BoundCall list = whole({at(1024, F32, {3}), at(2052, F32, {2}, {-8})});
  EXPECT_EQ(list.form.elementRank, 1u);
  EXPECT_EQ(list.form.steppings, (Steppings{Strided, Strided, Strided}));
  EXPECT_EQ(column(list, list.strides[0]), (Words{4, -uint64_t{8}}));
  EXPECT_EQ(list.strides[1], list.strides[0]);
}

TEST_F(BindLists, MembersOfLowerRankArePadded) {
  BoundCall list = whole(
      {at(1024, F32, {8}), at(2048, F32, {2, 4}, {32, 4}), at(0, F32, {0})});
  EXPECT_EQ(list.form, (RowForm{.kind = RowKind::List, .elementRank = 2}));
  EXPECT_EQ(column(list, list.extents[0]), (Words{1, 2, 0}));
  EXPECT_EQ(column(list, list.extents[1]), (Words{8, 4, 1}));
  EXPECT_EQ(column(list, list.strides[0]), (Words{0, 32, 0}));
  EXPECT_EQ(column(list, list.strides[1]), (Words{4, 4, 0}));

  EXPECT_EQ(whole({at(2048, F32, {2, 3}, {32, 4})}).form.alignment,
            Alignment::Element);
}

TEST_F(BindLists, MixesAreInRisingOrder) {
  BoundCall list = whole({at(1024, F32, {2}), at(2050, BF16, {2}),
                          at(4096, F16, {2}), at(5000, F32, {2})});
  EXPECT_EQ(list.form.mixes, (std::vector<std::vector<DType>>{
                                 {F16, F16}, {BF16, BF16}, {F32, F32}}));
  EXPECT_EQ(column(list, 5 * sizeof(uint64_t)), (Words{2, 1, 0, 2}));
  EXPECT_EQ(list.form.alignment, Alignment::Element);
  EXPECT_TRUE(list.form.steppings.empty());
}

TEST_F(BindLists, RefusesTypesThatLoseValues) {
  EXPECT_ERROR(whole({at(1024, F32), at(2048, F64)}),
               "member 1 of argument 'x' has type f64, which does not convert "
               "exactly to f32");
  EXPECT_ERROR(whole({at(1024, I8)}), "only if each tensor gets its own");
  EXPECT_ERROR(each({at(1024, I8)}), "cannot write integers");

  signature.results[0] = scalar("other", Bool);
  call.results[0] = at(64, Bool, {1});
  EXPECT_EQ(bound().form.mixes, std::vector<std::vector<DType>>{{I8}});
  signature.arguments[0].dtype = U16;
  EXPECT_ERROR(bound(), "has type i8, which does not convert exactly to u16");
}

TEST_F(BindLists, AllTensorsAreListsOfOneLength) {
  signature = {"dot", {tensor("a", F32), tensor("b", F32)}, {}};
  List two = {at(1024, F32, {3}), at(2048, F32, {4})};
  call = {{two, at(4096, F32)}, {}};
  EXPECT_ERROR(bound(), "argument 'b' is no list, but argument 'a' is");
  call.arguments[1] = List(1);
  EXPECT_ERROR(bound(), "'b' is a list of 1, but argument 'a' is a list of 2");
  call.arguments[1] = List{at(4096, F32), at(4096, F32, {3})};
  EXPECT_ERROR(bound(), "member 1 of argument 'b' has shape [3], but member 1 "
                        "of argument 'a' has shape [4]");
  call = {{two, two}, {}, Axes{}};
  EXPECT_ERROR(bound(), "argument 'a' is a list, which cannot be cut");
}

} // namespace
} // namespace tally
