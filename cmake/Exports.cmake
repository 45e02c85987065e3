# Writes the version script of the shared libraries. What the installed headers
# declare gets the symbol version TALLY_<major>. Tally's other symbols serve its
# tools and tests, and get one that no other release has. LLVM and MLIR stay
# hidden, so that other copies can share the process.
#
# test/deployment/libraries.py holds this list to the headers.
set(public_names
  # Classes, with their members.
  Argument Device Error Expr ExprArg Kernel KernelBuilder KernelFile
  LibraryFunction Results Stream Tuple
  CutCall ShardedCall SplitCall
  # Functions, besides the operators.
  arg out view commonType parseDType setCacheFolder setCacheSize
  cudaDeviceOf cudaStream openCpu openCuda
  abs broadcast canonicalNaN ceil copySign exp floor fma isFinite isInf isNaN
  log maximum minimum roundEven rsqrt select sqrt tanh trunc
  all any argmax argmin hasInf hasNaN hasNaNOrInf max mean min norm prod sum var
  # What the headers' inline code calls.
  detail::fetch detail::launch detail::launchForArray detail::makeCall
  detail::preload detail::viewDLTensor)

set(public_patterns "")
foreach(name IN LISTS public_names)
  string(REPLACE "::" ";" parts tally::${name})
  set(mangled "")
  foreach(part IN LISTS parts)
    string(LENGTH ${part} length)
    string(APPEND mangled ${length}${part})
  endforeach()
  string(APPEND public_patterns
    "    _ZN${mangled}*; _ZNK${mangled}*; _ZT[ISV]N${mangled}E;\n")
endforeach()

# Of two patterns that match, LLD takes the later version's.
set(TALLY_EXPORTS ${PROJECT_BINARY_DIR}/Exports.map)
file(CONFIGURE OUTPUT ${TALLY_EXPORTS} CONTENT [[
TALLY_PRIVATE_${PROJECT_VERSION} {
  global: _ZN5tally*; _ZNK5tally*; _ZT[ISV]N5tally*;
  local: *;
};
TALLY_${PROJECT_VERSION_MAJOR} {
  global:
    tally_*;
    _ZN5tally[a-z][a-zA-Z]E*; /* Operators. */
${public_patterns}};
]])
