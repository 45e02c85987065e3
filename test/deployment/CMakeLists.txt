# The golden file is built in, so that the programs run away from the sources.
set(golden ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/version1.tally)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${golden})
file(READ ${golden} digits HEX)
string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
file(CONFIGURE OUTPUT Version1.inc CONTENT "@bytes@" @ONLY)

add_library(TallyDeploymentSupport OBJECT Golden.cpp ../unit/FakeDriver.cpp)
target_include_directories(TallyDeploymentSupport PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(TallyDeploymentSupport PUBLIC GTest::gtest_main)
# GoogleTest's macros are slow to optimise, and the work is done in the library.
target_compile_options(TallyDeploymentSupport PUBLIC -O0)

find_package(ZLIB REQUIRED)
add_executable(tally-deployment-tests
  CacheTest.cpp
  CApiTest.cpp
  FileTest.cpp)
target_link_libraries(tally-deployment-tests PRIVATE
  Tally TallyDeploymentSupport ZLIB::ZLIB)

add_executable(tally-runtime-only-tests RuntimeOnlyTest.cpp)
target_link_libraries(tally-runtime-only-tests PRIVATE
  TallyRuntimeOnly TallyDeploymentSupport)

add_library(TallyFailingDriver MODULE FailingDriver.cpp ../unit/FakeDriver.cpp)
target_link_libraries(TallyFailingDriver PRIVATE GTest::gtest)
target_compile_options(TallyFailingDriver PRIVATE -O0)
set_target_properties(TallyFailingDriver PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/failing-driver)
