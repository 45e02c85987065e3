find_package(Threads REQUIRED)

add_library(TallyRuntimeCpu STATIC
  CpuDevice.cpp
  CpuModule.cpp
  Features.cpp
  ThreadPool.cpp)
target_link_libraries(TallyRuntimeCpu
  PUBLIC TallyRuntime
  PRIVATE TallyLLVMHeaders LLVMJITLink LLVMOrcJIT Threads::Threads)
