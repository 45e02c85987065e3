add_library(TallyRuntimeTile STATIC
  AccessChecker.cpp
  HostLink.cpp
  Region.cpp
  Simulator.cpp
  TileDevice.cpp)
target_link_libraries(TallyRuntimeTile PUBLIC TallyRuntimeCpu)
