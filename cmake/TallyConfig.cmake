# Defines Tally::Tally, which compiles and launches, and Tally::Runtime, which
# only loads and launches GPU code. A program links one of them.
include(${CMAKE_CURRENT_LIST_DIR}/TallyTargets.cmake)
