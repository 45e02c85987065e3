cmake_minimum_required(VERSION 3.22)
project(TallyCExamples C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
find_package(Tally REQUIRED)

add_executable(row_sums row_sums.c)
target_link_libraries(row_sums PRIVATE Tally::Tally)

add_executable(check_file check_file.c)
target_link_libraries(check_file PRIVATE Tally::Runtime)

enable_testing()
add_test(NAME row_sums COMMAND row_sums)
