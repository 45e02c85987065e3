include(${CMAKE_CURRENT_LIST_DIR}/Exports.cmake)

# tally_shared_library(TARGET FILE_NAME EXPORT_NAME PART...)
#
# One of the libraries that users link, as Tally::EXPORT_NAME. It has every
# object of each part, and of the parts' dependencies only what those use.
function(tally_shared_library target file_name export_name)
  add_library(${target} SHARED)
  add_library(Tally::${export_name} ALIAS ${target})
  foreach(part IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${part}>)
    target_link_libraries(${target} PRIVATE ${part})
  endforeach()
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # The cache knows the compiler by its build ID. Calls within the library are
  # direct.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${TALLY_EXPORTS} LINKER:--no-undefined
    LINKER:-Bsymbolic-functions
    LINKER:--build-id=sha1 LINKER:-z,pack-relative-relocs)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name}
    EXPORT_NAME ${export_name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LINK_DEPENDS ${TALLY_EXPORTS})
endfunction()
