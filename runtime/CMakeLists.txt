add_library(TallyRuntime STATIC
  bind/Binder.cpp
  bind/Flat.cpp
  bind/Layout.cpp
  bind/Lists.cpp
  bind/Operands.cpp
  bind/Overlap.cpp
  bind/SharedBytes.cpp
  bind/Views.cpp
  Call.cpp
  CallMaker.cpp
  DLPack.cpp
  DType.cpp
  Evaluate.cpp
  Fetch.cpp
  IterationSpace.cpp
  Kernel.cpp
  LaunchRunner.cpp
  LoadedVariant.cpp
  Numbers.cpp
  PartialState.cpp
  ProcessLocal.cpp
  Results.cpp
  RowForm.cpp
  Tree.cpp)
target_include_directories(TallyRuntime SYSTEM PRIVATE
  ${PROJECT_SOURCE_DIR}/third_party)

add_subdirectory(capi)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(file)
add_subdirectory(split)
add_subdirectory(tile)

# libtally-runtime.so: loads and launches GPU code, with no LLVM.
tally_shared_library(TallyRuntimeOnly tally-runtime Runtime
  TallyRuntime TallyRuntimeCApi TallyRuntimeCuda TallyRuntimeFile)
