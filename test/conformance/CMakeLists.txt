add_subdirectory(interpreter)
add_subdirectory(ir)

# The corpus is built in, so that the binary runs away from the source tree.
file(GLOB corpus CONFIGURE_DEPENDS
  corpus/*.mlir ${PROJECT_SOURCE_DIR}/examples/*.mlir)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${corpus})
set(entries "")
foreach(path IN LISTS corpus)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"mlir(${text})mlir\"},\n")
endforeach()
file(CONFIGURE OUTPUT CorpusFiles.inc CONTENT "@entries@" @ONLY)

add_executable(tally-conformance
  AccuracyTest.cpp
  AxesTest.cpp
  CheckTest.cpp
  ClipTest.cpp
  CorpusTest.cpp
  ExamplesTest.cpp
  FunctionTest.cpp
  GeneratorTest.cpp
  HarnessTest.cpp
  HugeRowsTest.cpp
  HugeTest.cpp
  KnownAnswerTest.cpp
  LibraryTest.cpp
  LinalgTest.cpp
  ListsTest.cpp
  MemoryTest.cpp
  PartialsTest.cpp
  PiecesTest.cpp
  PtxasTest.cpp
  RandomTest.cpp
  RanksTest.cpp
  RowAnswersTest.cpp
  SameBitsTest.cpp
  ScalarTest.cpp
  ScreeningTest.cpp
  SegmentsTest.cpp
  TileTest.cpp
  TreeTest.cpp
  harness/DeviceTest.cpp
  harness/Image.cpp
  harness/LongRow.cpp
  harness/Numbers.cpp
  harness/Operands.cpp
  harness/Random.cpp
  harness/RandomSchedule.cpp
  harness/Ranks.cpp
  harness/RowMap.cpp
  harness/Scene.cpp
  harness/Schedules.cpp
  harness/StagedScene.cpp
  harness/Subject.cpp
  harness/Tiles.cpp
  programs/Corpus.cpp
  programs/KernelWriter.cpp
  programs/Lengths.cpp
  programs/RandomExpressions.cpp
  programs/RandomProgram.cpp
  programs/RandomState.cpp
  programs/RowKernels.cpp
  programs/ScalarOps.cpp
  programs/ScalarPrograms.cpp
  random/Case.cpp
  random/Failure.cpp
  random/RandomCall.cpp
  random/Runner.cpp
  random/Shrink.cpp)
target_include_directories(tally-conformance PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tally-conformance PRIVATE
  GTest::gtest LLVMSupport Tally TallyInterpreter TallyTestIR)
target_precompile_headers(tally-conformance PRIVATE
  <gtest/gtest.h> <algorithm> <random>)
