// How the plain data lies in an executable file. Every release must read every
// earlier file, so no tag and no order here may ever change. Give a new
// enumerator the next tag, put a new field last and read it only from files
// that have it, and raise executableFileVersion.
//
// The switches and bindings fail to compile until they name everything.

#ifndef TALLY_RUNTIME_FILE_SCHEMA_H
#define TALLY_RUNTIME_FILE_SCHEMA_H

#include "runtime/file/ExecutableFile.h"

#include <concepts>

namespace tally::schema {

/// For a value that is no enumerator.
inline constexpr unsigned noTag = 0;

// clang-format off
constexpr unsigned tagOf(DType dtype) {
  using enum DType;
  switch (dtype) {
  case Bool: return 1;
  case I8: return 2;
  case U8: return 3;
  case I16: return 4;
  case U16: return 5;
  case I32: return 6;
  case U32: return 7;
  case I64: return 8;
  case U64: return 9;
  case F16: return 10;
  case BF16: return 11;
  case F32: return 12;
  case F64: return 13;
  case F8E4M3FN: return 14;
  case F8E5M2: return 15;
  }
  return noTag;
}

constexpr unsigned tagOf(RowKind kind) {
  switch (kind) {
  case RowKind::Grid: return 1;
  case RowKind::Segments: return 2;
  case RowKind::Each: return 3;
  case RowKind::List: return 4;
  }
  return noTag;
}

constexpr unsigned tagOf(Alignment alignment) {
  switch (alignment) {
  case Alignment::Vector: return 1;
  case Alignment::Element: return 2;
  case Alignment::Byte: return 3;
  }
  return noTag;
}

constexpr unsigned tagOf(Stepping stepping) {
  switch (stepping) {
  case Stepping::Dense: return 1;
  case Stepping::Across: return 2;
  case Stepping::Strided: return 3;
  }
  return noTag;
}

constexpr unsigned tagOf(Term::Kind kind) {
  using enum Term::Kind;
  switch (kind) {
  case Constant: return 1;
  case Count: return 2;
  case First: return 3;
  case Length: return 4;
  case Scratch: return 5;
  case StatesIn: return 6;
  case StateCount: return 7;
  case StateOut: return 8;
  case Rows: return 9;
  case Offsets: return 10;
  case Table: return 11;
  case Status: return 12;
  case ArgumentAddress: return 13;
  case ArgumentBits: return 14;
  case ResultAddress: return 15;
  case Extent: return 16;
  case Stride: return 17;
  case Add: return 18;
  case Mul: return 19;
  case CeilDiv: return 20;
  case Max: return 21;
  case And: return 22;
  case Or: return 23;
  case CeilPowerOfTwo: return 24;
  case Relay: return 25;
  }
  return noTag;
}
// clang-format on

/// `Record` or `const Record`.
template <typename T, typename Record>
concept Is = std::same_as<const T, const Record>;

// Each gives `visit` the fields of a record, in the file's order.

void visitFields(Is<Parameter> auto &parameter, auto &visit) {
  auto &[name, dtype, isTensor, defaultBits, inPlaceOf, isNonNegative,
         isUnread] = parameter;
  visit(name, dtype, isTensor, defaultBits, inPlaceOf, isNonNegative, isUnread);
}

void visitFields(Is<IterationSpace> auto &space, auto &visit) {
  auto &[extents, rowRank, operandAxes, passedExtents] = space;
  visit(extents, rowRank, operandAxes, passedExtents);
}

void visitFields(Is<Signature> auto &signature, auto &visit) {
  auto &[name, arguments, results, space] = signature;
  visit(name, arguments, results, space);
}

void visitFields(Is<RowForm> auto &form, auto &visit) {
  auto &[kind, rowRank, elementRank, alignment, steppings, offsets, mixes,
         floatFlags] = form;
  visit(kind, rowRank, elementRank, alignment, steppings, offsets, mixes,
        floatFlags);
}

void visitFields(Is<Term> auto &term, auto &visit) {
  auto &[kind, a, b] = term;
  visit(kind, a, b);
}

void visitFields(Is<Launch> auto &launch, auto &visit) {
  auto &[function, threadsPerGroup, groups, arguments, overlapsPrevious] =
      launch;
  visit(function, threadsPerGroup, groups, arguments, overlapsPrevious);
}

void visitFields(Is<Plan> auto &plan, auto &visit) {
  auto &[terms, guard, scratchBytes, launches] = plan;
  visit(terms, guard, scratchBytes, launches);
}

void visitFields(Is<PiecePlans> auto &pieces, auto &visit) {
  auto &[stateBytes, subtree, merge, finish] = pieces;
  visit(stateBytes, subtree, merge, finish);
}

void visitFields(Is<Variant> auto &variant, auto &visit) {
  auto &[form, code, functions, whole, pieces, passes] = variant;
  visit(form, code, functions, whole, pieces, passes);
}

void visitFields(Is<Executable> auto &executable, auto &visit) {
  auto &[signature, target, features, source, variants] = executable;
  visit(signature, target, features, source, variants);
}

void visitFields(Is<ExecutableFile> auto &file, auto &visit) {
  auto &[origin, executables] = file;
  visit(origin, executables);
}

} // namespace tally::schema

#endif // TALLY_RUNTIME_FILE_SCHEMA_H
