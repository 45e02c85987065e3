add_executable(tally-opt Main.cpp)
target_link_libraries(tally-opt PRIVATE
  MLIROptLib MLIRTransforms TallyLinalg TallyPipelines)
target_precompile_headers(tally-opt REUSE_FROM TallyPrecompiled)
# The precompiled header is position-independent code, not an executable's.
set_target_properties(tally-opt PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(tally-opt PRIVATE -fPIC)
