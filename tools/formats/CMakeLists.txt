add_library(TallyFormats STATIC
  Files.cpp
  Json.cpp
  Mapping.cpp
  Npy.cpp
  OutputFiles.cpp
  Safetensors.cpp
  ScalarText.cpp
  Shards.cpp
  Tensor.cpp
  TensorFile.cpp
  Text.cpp)
target_link_libraries(TallyFormats PUBLIC TallyLLVMHeaders LLVMSupport)
