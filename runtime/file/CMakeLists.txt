find_package(ZLIB REQUIRED)

add_library(TallyRuntimeFile STATIC
  ExecutableFile.cpp
  FormText.cpp
  KernelFile.cpp
  Remix.cpp
  StoredVariants.cpp
  Validate.cpp)
target_link_libraries(TallyRuntimeFile PUBLIC TallyRuntime PRIVATE ZLIB::ZLIB)
target_compile_definitions(TallyRuntimeFile PRIVATE
  TALLY_VERSION="${PROJECT_VERSION}")
