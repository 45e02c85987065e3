// The fused and scheduled levels.

#ifndef TALLY_SWEEPOPS_TD
#define TALLY_SWEEPOPS_TD

include "dialect/Dialect.td"

def Tally_Role : Tally_Enum<"Role", "what a bit of an element's number selects", [
  I32EnumAttrCase<"Vector", 0, "vector">,
  I32EnumAttrCase<"Unroll", 1, "unroll">,
  I32EnumAttrCase<"Lane", 2, "lane">,
  I32EnumAttrCase<"Loop", 3, "loop">,
  I32EnumAttrCase<"Worker", 4, "worker">]> {
  let genSpecializedAttr = 0;
}

def Tally_LayoutParameter : ArrayRefParameter<"::mlir::tally::Role"> {
  let parser = "::mlir::tally::parseLayout($_parser)";
  let printer = "::mlir::tally::printLayout($_printer, $_self)";
}

def Tally_OptionalLayoutParameter
    : OptionalArrayRefParameter<"::mlir::tally::Role"> {
  let parser = Tally_LayoutParameter.parser;
  let printer = Tally_LayoutParameter.printer;
}

def Tally_LayoutAttr : AttrDef<Tally_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "The roles of some bits, from the lowest";
  let description = [{
    ```mlir
    #tally.layout<[unroll 2, lane 3]>
    ```
  }];
  let parameters = (ins Tally_LayoutParameter:$roles);
  let assemblyFormat = "`<` $roles `>`";
}

def Tally_LayoutsParameter
    : OptionalArrayRefParameter<"::mlir::tally::LayoutAttr"> {
  let parser = "::mlir::tally::parseLayouts($_parser)";
  let printer = "::mlir::tally::printLayouts($_printer, $_self)";
}

def Tally_ScheduleAttr : AttrDef<Tally_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "Gives each bit of an element's number to a part of the machine";
  let description = [{
    No schedule changes a result. From the lowest bit up:

    - `step` lays out the elements that a worker takes at once, as runs of bits.
      A bit selects a slot of a `vector`, a copy of `unroll`ed code, a `lane` of
      the worker, or a trip of a `loop`.
    - The next bits count the worker's steps. There are as many as it takes to
      cover the row with at most `groups` groups, and enough to give a worker
      `grain` elements.
    - The next bits select one of a group's `workers`, and the rest the group.

    What is left at the end of a row is taken in steps laid out as `edge`, which
    is no larger than `step`. Where the order of joins matters, both hold whole
    leaves, ten bits or more, unless no row is longer than the edge.

    `rows` lays out the low bits of a row's number in the same way: they select
    a slot of a `vector`, then a `lane`, below those of the step, then a `worker`,
    above those of a row. With one group, a row goes through all its stages in
    one launch, and threads take rows until they have done `grain` elements.

    Rows of different lengths are dealt to workers in windows of `grain` elements
    or more, at most `groups` groups of them, where a row counts as `weight`
    elements more than it has. A row that fits one of the `tiers` is taken in
    the first such step, by as many lanes as it has.

    If `prefetch` is not 0, steps with vectors ask for memory that many bytes
    ahead of their accesses. A worker with lanes asks for that many bytes before
    an edge. With `relay`, the first groups ask as soon as they start.

    If the order of joins does not matter, a worker cuts its elements into
    `streams` parts, and takes a step from each in turn. If the order matters,
    each step is cut instead, and its parts take turns by the trip. That is left
    out unless the step has vectors, its loop bits are its highest, a trip takes a
    line or more, there are more trips than streams, and their states fit 32 KiB.

    If `bypass` is not 0, steps with vectors store past the cache, where a call on
    one dense row writes that many bytes to an array that it does not read. Only
    inputs are then prefetched.

    With `finite`, a step assumes that whatever the element body tests for NaN
    and Inf is neither. If that proves wrong, it writes nothing, and edges take
    its elements again. This is left out unless a worker has 1 or 32 lanes and one
    row at a time, and where a step that writes has a loop or `bypass`.

    With `screen`, a worker whose combiner ranks pairs, as an argmax does, finds
    only the best value of each trip: the bits below the step's first loop or lane.
    It then reads the best trip again, for the element's number. A worker of one
    lane screens in `streams` parts, and needs a trip from a line to an edge long.
    A worker of 32 lanes needs a trip of at most 32 elements. This is left out for
    any other worker, and where the sweep writes a row or a worker has several.

    With `relay`, the groups of a call on one row need no launch to merge them.
    Of as many neighbours as a group has threads, the highest waits for their
    states and joins them, and so on until one is left. This is left out where
    there are several rows, or a group has one worker.

    ```mlir
    #tally.schedule<step = [unroll 2, lane 3, unroll 3, lane 2],
                    edge = [lane 5, unroll 3, loop 2], workers = 8, groups = 4096>
    ```
  }];
  let parameters = (ins
    Tally_LayoutParameter:$step,
    Tally_LayoutParameter:$edge,
    Tally_Defaulted<"unsigned", "1">:$workers,
    Tally_Defaulted<"unsigned", "1">:$groups,
    Tally_Defaulted<"unsigned", "1">:$grain,
    Tally_Defaulted<"unsigned", "0">:$prefetch,
    Tally_OptionalLayoutParameter:$rows,
    Tally_LayoutsParameter:$tiers,
    Tally_Defaulted<"unsigned", "1">:$weight,
    Tally_Defaulted<"bool", "false">:$finite,
    Tally_Defaulted<"bool", "false">:$relay,
    Tally_Defaulted<"unsigned", "1">:$streams,
    Tally_Defaulted<"unsigned", "0">:$bypass,
    Tally_Defaulted<"bool", "false">:$screen);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tally_SweepOp : Tally_Op<"sweep", [Pure, HasParent<"KernelOp">]> {
  let summary = "One pass over memory";
  let description = [{
    `element` sees one element of each input. It yields one element of each
    output, then the fields of the element's state. `combine` joins two states,
    as in `tally.reduce`; a sweep with no state has neither it nor a partial.

    A sweep can run over any leaf-aligned range of a row. Its partial holds the
    states of aligned subtrees, which `tally.merge` joins.

    ```mlir
    %partial = tally.sweep (%x : tensor<?xf16>) -> !tally.partial<f32> element {
    ^bb0(%v: f16):
      %wide = tally.cast %v : f16 to f32
      tally.yield %wide : f32
    } combine {
    ^bb0(%lhs: f32, %rhs: f32):
      %s = arith.addf %lhs, %rhs : f32
      tally.yield %s : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tally_Row>:$inputs,
                       OptionalAttr<Tally_ScheduleAttr>:$schedule);
  let results = (outs
    Variadic<AnyTypeOf<[Tally_Row, Tally_PartialType]>>:$results);
  let regions = (region SizedRegion<1>:$element, MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    ` ` `(` ($inputs^ `:` type($inputs))? `)` `->` type($results) attr-dict
    `element` $element (`combine` $combiner^)?
  }];
  let extraClassDeclaration = [{
    /// The results that are rows.
    ::mlir::ResultRange getOutputs();
    /// The last result, or null if the sweep has no state.
    ::mlir::Value getPartial();
    ::llvm::ArrayRef<::mlir::Type> getStateTypes();
  }];
  let hasRegionVerifier = 1;
}

// Not Pure: a sweep that writes rows needs its merge even if nothing else does.
def Tally_MergeOp : Tally_Op<"merge", [HasParent<"KernelOp">]> {
  let summary = "Joins a sweep's partial states into the state of the row";
  let description = [{
    Uses the sweep's combiner. The result for no elements is unspecified; the
    scalar ops that follow join `init` and see to that case.

    ```mlir
    %total = tally.merge %partial : !tally.partial<f32> -> f32
    ```
  }];
  let arguments = (ins Tally_PartialType:$partial,
                       OptionalAttr<Tally_ScheduleAttr>:$schedule);
  let results = (outs Variadic<Tally_Scalar>:$state);
  let assemblyFormat =
      "$partial attr-dict `:` qualified(type($partial)) `->` type($state)";
  let extraClassDeclaration = [{
    SweepOp getSweep();
  }];
  let hasVerifier = 1;
}

#endif // TALLY_SWEEPOPS_TD
