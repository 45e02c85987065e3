# Finds LLVM and MLIR and makes their targets link statically, so that Tally
# runs where no LLVM is installed and loads beside another copy of it.

find_package(MLIR 22.1 REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Debian's static MLIR libraries name the shared LLVM as their dependency.
add_library(TallyStaticLLVM INTERFACE)
target_link_libraries(TallyStaticLLVM INTERFACE
  LLVMAsmParser LLVMBitWriter LLVMFrontendOpenMP LLVMPasses)
foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
  if(dependencies)
    list(TRANSFORM dependencies REPLACE "^LLVM$" TallyStaticLLVM)
    set_target_properties(${library} PROPERTIES
      INTERFACE_LINK_LIBRARIES "${dependencies}")
  endif()
endforeach()
