add_library(TallyRuntimeCApi STATIC
  Boundary.cpp
  Handles.cpp
  Launch.cpp)
target_link_libraries(TallyRuntimeCApi PUBLIC TallyRuntimeFile)
