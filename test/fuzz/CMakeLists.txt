# With TALLY_FUZZ these are libFuzzer's programs. Otherwise they only run the
# files that they are given.
if(TALLY_FUZZ)
  # -fsanitize=fuzzer would put libstdc++ before ASan's shared library, which
  # must load first.
  find_library(LIBFUZZER clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} REQUIRED
    HINTS ${CMAKE_BUILD_RPATH})
  set(driver ${LIBFUZZER})
else()
  add_library(TallyFuzzReplay OBJECT Replay.cpp)
  set(driver TallyFuzzReplay)
endif()

function(tally_fuzzer name)
  add_executable(tally-fuzz-${name} ${ARGN})
  target_link_libraries(tally-fuzz-${name} PRIVATE ${driver} Tally)
endfunction()

tally_fuzzer(files Files.cpp)
target_link_libraries(tally-fuzz-files PRIVATE TallyFormats)

find_package(ZLIB REQUIRED)
tally_fuzzer(encoded Encoded.cpp)
target_link_libraries(tally-fuzz-encoded PRIVATE ZLIB::ZLIB)

tally_fuzzer(words Words.cpp)
target_link_libraries(tally-fuzz-words PRIVATE TallyCommands)

tally_fuzzer(mlir Mlir.cpp MlirMutator.cpp)
