tally_mlir_library(TallyJit
  Compile.cpp
  CompileForTiles.cpp
  Session.cpp
  LINK MLIRParser TallyLibrary TallyPipelines TallyPoplar)

# libtally.so: the compiler and the runtime, for every tool but tally-opt.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(Tally SHARED Kernel.cpp)
target_link_libraries(Tally PRIVATE TallyJit)
foreach(part TallyRuntime TallyRuntimeCpu TallyRuntimeCuda TallyRuntimeTile)
  target_sources(Tally PRIVATE $<TARGET_OBJECTS:${part}>)
  target_link_libraries(Tally PRIVATE ${part})
endforeach()
target_link_options(Tally PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined
  LINKER:-z,pack-relative-relocs)
set_target_properties(Tally PROPERTIES
  OUTPUT_NAME tally
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})
