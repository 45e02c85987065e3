add_subdirectory(formats)
add_subdirectory(tally)
add_subdirectory(tally-opt)
add_subdirectory(bench)
