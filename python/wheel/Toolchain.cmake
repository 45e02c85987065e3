# Chooses the compiler and the MLIR for a build that pip starts, or says what
# to install.

set(TALLY_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Holds Clang, LLD and MLIR 22")

foreach(part bin/clang++ bin/ld.lld bin/mlir-tblgen lib/cmake/llvm lib/cmake/mlir)
  if(NOT EXISTS ${TALLY_LLVM_ROOT}/${part})
    message(FATAL_ERROR
      "Building Tally needs Clang, LLD, LLVM and MLIR 22, and "
      "${TALLY_LLVM_ROOT}/${part} is missing. On Debian 12:\n"
      "  apt-get install clang-22 g++ libcli11-dev libmlir-22-dev libzstd-dev "
      "lld-22 llvm-22-dev llvm-22-tools mlir-22-tools python3-dev zlib1g-dev\n"
      "If they are elsewhere, give pip "
      "--config-settings=cmake.define.TALLY_LLVM_ROOT=FOLDER.")
  endif()
endforeach()

set(CMAKE_C_COMPILER ${TALLY_LLVM_ROOT}/bin/clang)
set(CMAKE_CXX_COMPILER ${TALLY_LLVM_ROOT}/bin/clang++)
list(PREPEND CMAKE_PREFIX_PATH ${TALLY_LLVM_ROOT})
