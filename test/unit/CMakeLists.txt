add_executable(tally-unit-tests
  BindOverlapTest.cpp
  BindRowsTest.cpp
  BindTest.cpp
  CpuTest.cpp
  CudaDeviceTest.cpp
  DriverTest.cpp
  EvaluateTest.cpp
  FakeDriver.cpp
  FaultTest.cpp
  KernelTest.cpp
  PiecesTest.cpp
  SimulatorTest.cpp
  StreamTest.cpp
  TileCheckingTest.cpp
  TilePlanTest.cpp
  TileRowsTest.cpp)
target_link_libraries(tally-unit-tests PRIVATE
  Tally GTest::gtest_main ${CMAKE_DL_LIBS})
# GoogleTest's macros are slow to optimise, and the work is done in the library.
target_compile_options(tally-unit-tests PRIVATE -O0)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  target_include_directories(tally-unit-tests SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS})
endif()
