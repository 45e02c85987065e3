add_library(TallyRuntime STATIC
  Call.cpp
  DType.cpp
  Evaluate.cpp
  IterationSpace.cpp
  LaunchRunner.cpp
  LoadedVariant.cpp
  PartialState.cpp
  ProcessLocal.cpp
  RowForm.cpp)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(tile)
