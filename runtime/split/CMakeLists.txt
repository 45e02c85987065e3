find_package(ZLIB REQUIRED)

add_library(TallyRuntimeSplit STATIC
  CutCall.cpp
  CutShare.cpp
  Joiner.cpp
  LaunchRows.cpp
  PartialFormat.cpp
  ReduceNodes.cpp
  ShardedCall.cpp
  Share.cpp
  Views.cpp)
target_link_libraries(TallyRuntimeSplit PUBLIC TallyRuntime PRIVATE ZLIB::ZLIB)
