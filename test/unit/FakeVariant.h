#ifndef TALLY_TEST_UNIT_FAKEVARIANT_H
#define TALLY_TEST_UNIT_FAKEVARIANT_H

#include "runtime/Executable.h"

namespace tally {

/// For the fake driver. It launches Count groups, with Count bytes of scratch
/// and of any relay. Their one argument is of this kind. Its guard wants an
/// even Count.
inline Variant makeFakeVariant(Term::Kind argument = Term::Kind::Scratch) {
  using enum Term::Kind;
  Variant variant;
  variant.code = "// A comment.\n.version 9.1\n";
  variant.functions = {"f"};
  variant.whole = {.terms = {{Count}, {argument}, {Constant, 1}, {And, 0, 2}},
                   .guard = 3,
                   .scratchBytes = 0,
                   .launches = {{.groups = 0, .arguments = {1}}}};
  return variant;
}

} // namespace tally

#endif // TALLY_TEST_UNIT_FAKEVARIANT_H
