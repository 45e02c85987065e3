tally_mlir_library(TallyJit
  Compile.cpp
  CompileForTiles.cpp
  Finish.cpp
  Session.cpp
  Split.cpp
  LINK MLIRParser TallyLibrary TallyLinalg TallyPipelines TallyPoplar)

add_subdirectory(cache)

# libtally.so: the compiler and the runtime, for every tool but tally-opt.
tally_shared_library(Tally tally Tally
  TallyBuilder TallyCache TallyRuntime TallyRuntimeCApi TallyRuntimeCpu
  TallyRuntimeCuda TallyRuntimeFile TallyRuntimeSplit TallyRuntimeTile)
target_sources(Tally PRIVATE
  AheadOfTime.cpp
  Cached.cpp
  CApi.cpp
  Kernel.cpp
  LibraryFunction.cpp)
target_link_libraries(Tally PRIVATE TallyJit)
