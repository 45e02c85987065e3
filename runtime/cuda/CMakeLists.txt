add_library(TallyRuntimeCuda STATIC
  Context.cpp
  CudaDevice.cpp
  CudaModule.cpp
  CudaStream.cpp
  Driver.cpp
  ScratchPool.cpp)
target_link_libraries(TallyRuntimeCuda
  PUBLIC TallyRuntime
  PRIVATE ${CMAKE_DL_LIBS})
