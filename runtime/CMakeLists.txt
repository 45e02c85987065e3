add_library(TallyRuntime STATIC
  Call.cpp
  DType.cpp
  Evaluate.cpp
  LaunchRunner.cpp
  LoadedVariant.cpp
  PartialState.cpp)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(tile)
