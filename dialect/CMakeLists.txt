set(LLVM_TARGET_DEFINITIONS Ops.td)
function(generate name kind)
  set(includes EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR})
  mlir_tablegen(${name}.h.inc -gen-${kind}-decls ${ARGN} ${includes})
  mlir_tablegen(${name}.cpp.inc -gen-${kind}-defs ${ARGN} ${includes})
  set(TABLEGEN_OUTPUT ${TABLEGEN_OUTPUT} PARENT_SCOPE)
endfunction()
generate(Dialect dialect -dialect=tally)
generate(Enums enum)
generate(Attributes attrdef -attrdefs-dialect=tally)
generate(Types typedef -typedefs-dialect=tally)
generate(Ops op)
add_public_tablegen_target(TallyDialectGenerated)

tally_mlir_library(TallyDialect
  Dialect.cpp
  KernelOp.cpp
  ProgramOps.cpp
  RowOps.cpp
  Rows.cpp
  ScalarRules.cpp
  Schedule.cpp
  Signature.cpp
  TextLimits.cpp
  TileOps.cpp
  LINK MLIRArithDialect MLIRIR MLIRMathDialect)
add_dependencies(TallyDialect TallyDialectGenerated)
