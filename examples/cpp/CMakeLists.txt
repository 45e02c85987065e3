# Builds by itself against an installed Tally:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   build/transform_reduce        # on the CPU
#   build/transform_reduce cuda   # on a GPU

cmake_minimum_required(VERSION 3.25)
project(TallyExamples LANGUAGES CXX)

if(NOT TARGET Tally::Tally)
  find_package(Tally REQUIRED)
endif()
# Only for the examples' own memory and stream. Tally needs no CUDA toolkit.
find_package(CUDAToolkit QUIET)
enable_testing()

foreach(example range_reduce reduce_step scale_check transform_reduce)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Tally::Tally)
  if(CUDAToolkit_FOUND)
    target_link_libraries(${example} PRIVATE CUDA::cudart_static)
    target_compile_definitions(${example} PRIVATE EXAMPLE_HAS_CUDA)
  endif()
  add_test(NAME ${example} COMMAND ${example})
endforeach()
