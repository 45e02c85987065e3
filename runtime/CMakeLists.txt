add_library(TallyRuntime STATIC
  Call.cpp
  DType.cpp
  Evaluate.cpp
  LoadedVariant.cpp
  PartialState.cpp)

add_subdirectory(cpu)
add_subdirectory(cuda)
