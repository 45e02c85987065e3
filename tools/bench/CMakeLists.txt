find_package(CLI11 2.1 REQUIRED CONFIG)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.mlir)
foreach(example rms_norm softmax statistics)
  list(APPEND kernels ${PROJECT_SOURCE_DIR}/examples/${example}.mlir)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(path IN LISTS kernels)
  cmake_path(GET path STEM name)
  file(READ ${path} ${name})
endforeach()
configure_file(Examples.h.in Examples.h @ONLY)

add_executable(tally-bench
  Bench.cpp
  Data.cpp
  Main.cpp
  Reference.cpp
  Report.cpp
  Rows.cpp
  Scratch.cpp
  Supervisor.cpp
  TallyContender.cpp
  Target.cpp
  Workload.cpp
  cpu/Ceilings.cpp
  cpu/CpuPlatform.cpp
  latency/FirstCall.cpp
  latency/WarmCalls.cpp
  tasks/Clip.cpp
  tasks/Flat.cpp
  tasks/Fused.cpp
  tasks/Models.cpp
  tasks/SampledWorkload.cpp
  tasks/Stages.cpp
  tasks/Sums.cpp)
target_include_directories(tally-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tally-bench PRIVATE
  CLI11::CLI11 LLVMSupport Tally TallyLLVMHeaders)
# Optimising CLI11 takes long and gains nothing.
set_source_files_properties(Main.cpp PROPERTIES COMPILE_OPTIONS -O0)

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  target_sources(tally-bench PRIVATE gpu/NoGpuPlatform.cpp)
  return()
endif()

# Machine code for sm_90, and PTX for later GPUs.
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPUs for the benchmark's peers")
set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
enable_language(CUDA)
# Device code is optimised regardless, and graph replays run no host code.
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG)

add_library(TallyBenchKernels OBJECT
  gpu/Ceilings.cu
  gpu/FusedPeers.cu
  gpu/HandWrittenPeers.cu
  gpu/LibraryPeers.cu
  gpu/ReproduciblePeer.cu
  gpu/SegmentPeer.cu
  gpu/ThrustPeer.cu)
set_target_properties(TallyBenchKernels PROPERTIES CUDA_STANDARD 17)
target_compile_definitions(TallyBenchKernels PRIVATE
  THRUST_FORCE_32_BIT_OFFSET_TYPE)

# CUB's reproducible sum is newer than the CUB of CUDA 13.0.
file(GLOB pinned_cccl
  ${PROJECT_SOURCE_DIR}/build/venv/lib/python*/site-packages/nvidia/cu13/include/cccl)
target_include_directories(TallyBenchKernels BEFORE PRIVATE ${pinned_cccl})

find_package(CUDAToolkit REQUIRED)
target_sources(tally-bench PRIVATE gpu/BareLaunches.cpp gpu/GpuPlatform.cpp)
target_link_libraries(tally-bench PRIVATE CUDA::cudart_static TallyBenchKernels)
