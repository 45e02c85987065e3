# Options shared by every target, and helpers for those that use LLVM or MLIR.

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffunction-sections;-fdata-sections>")
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)

add_library(TallyLLVMHeaders INTERFACE)
target_include_directories(TallyLLVMHeaders SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS})

# MLIR's templates take twice as long to build at -O2, and the time of a kernel
# compile is spent in the prebuilt libraries.
add_library(TallyMLIRHeaders INTERFACE)
target_link_libraries(TallyMLIRHeaders INTERFACE TallyLLVMHeaders)
target_include_directories(TallyMLIRHeaders SYSTEM INTERFACE
  ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
target_compile_options(TallyMLIRHeaders INTERFACE
  $<$<CONFIG:Release>:-O1> "SHELL:-Xclang -fno-pch-timestamp")

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TallyPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(TallyPrecompiled PRIVATE TallyMLIRHeaders)
target_precompile_headers(TallyPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/TypeUtilities.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <llvm/ADT/TypeSwitch.h>)

# tally_mlir_library(NAME SOURCE... [LINK LIBRARY...])
#
# A static library that is built with the precompiled MLIR headers.
function(tally_mlir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC TallyMLIRHeaders ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM TallyPrecompiled)
endfunction()

# tally_passes(LIBRARY GROUP)
#
# Generates the declarations of the passes in this folder's Passes.td.
function(tally_passes library group)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls -name ${group}
    EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR})
  add_public_tablegen_target(${library}Passes)
  add_dependencies(${library} ${library}Passes)
endfunction()
