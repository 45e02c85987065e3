add_executable(tally-api-tests
  BuilderTest.cpp
  CallTest.cpp
  DLPackTest.cpp
  FaultTest.cpp
  GpuTest.cpp
  ManualTest.cpp
  MistakeTest.cpp
  NumbersTest.cpp
  SignalTest.cpp
  ThreadTest.cpp)
target_include_directories(tally-api-tests SYSTEM PRIVATE
  ${PROJECT_SOURCE_DIR}/third_party)
target_link_libraries(tally-api-tests PRIVATE
  Tally GTest::gtest_main ${CMAKE_DL_LIBS})
# GoogleTest's macros are slow to optimise, and the work is done in the library.
target_compile_options(tally-api-tests PRIVATE -O0)

# The examples, here too so that they are linted and can go to a GPU with the
# other programs.
string(APPEND CMAKE_RUNTIME_OUTPUT_DIRECTORY /examples)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/cpp examples)
