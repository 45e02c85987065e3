# With TALLY_FUZZ these are libFuzzer's programs. Otherwise they only run the
# files that they are given.
if(NOT TALLY_FUZZ)
  add_library(TallyFuzzReplay OBJECT Replay.cpp)
endif()

function(tally_fuzzer name)
  add_executable(tally-fuzz-${name} ${ARGN})
  if(TALLY_FUZZ)
    target_link_options(tally-fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(tally-fuzz-${name} PRIVATE TallyFuzzReplay)
  endif()
  target_link_libraries(tally-fuzz-${name} PRIVATE Tally)
endfunction()

tally_fuzzer(files Files.cpp)
target_link_libraries(tally-fuzz-files PRIVATE TallyFormats)

find_package(ZLIB REQUIRED)
tally_fuzzer(encoded Encoded.cpp)
target_link_libraries(tally-fuzz-encoded PRIVATE ZLIB::ZLIB)

tally_fuzzer(words Words.cpp)
target_link_libraries(tally-fuzz-words PRIVATE TallyCommands)

tally_fuzzer(mlir Mlir.cpp MlirMutator.cpp)
