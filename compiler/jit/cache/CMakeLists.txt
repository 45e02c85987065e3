add_library(TallyCache STATIC
  BuildId.cpp
  Cache.cpp
  DiskCache.cpp)
target_link_libraries(TallyCache PRIVATE
  LLVMSupport TallyLLVMHeaders TallyRuntimeFile)
