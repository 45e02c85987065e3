cmake_minimum_required(VERSION 3.25)
project(Tally VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

option(TALLY_PYTHON "Build the Python package" OFF)

include(cmake/SharedLibrary.cmake)
include(cmake/StaticMLIR.cmake)
include(cmake/TallyLibrary.cmake)

add_subdirectory(dialect)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools)

# A wheel's build takes only the library and the command.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(TALLY_PYTHON)
  add_subdirectory(python)
endif()
add_subdirectory(test)

include(cmake/Install.cmake)
