add_library(TallyRuntimeCuda STATIC
  BlockPool.cpp
  Context.cpp
  CudaDevice.cpp
  CudaModule.cpp
  CudaStream.cpp
  Driver.cpp
  Gpus.cpp
  Queue.cpp)
target_link_libraries(TallyRuntimeCuda
  PUBLIC TallyRuntime
  PRIVATE ${CMAKE_DL_LIBS})
