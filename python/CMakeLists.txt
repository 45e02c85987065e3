# The Python package, importable from the build folder's python/.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG HINTS ${Python_SITELIB}/nanobind)

# Links, so that an edit needs no build. bin/ has the `tally` command.
add_custom_target(TallyPythonFiles
  COMMAND cp --recursive --symbolic-link --force
          ${CMAKE_CURRENT_SOURCE_DIR}/tally ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../../bin tally/bin
  COMMENT "Linking the Python files")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
if(NOT sources)
  return()
endif()

nanobind_add_module(TallyPython NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN tally ${sources})
set_target_properties(TallyPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY tally)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
target_include_directories(TallyPython PRIVATE ${root})
target_include_directories(TallyPython SYSTEM PRIVATE
  ${root}/third_party)
target_link_libraries(TallyPython PRIVATE Tally::Tally)
add_dependencies(TallyPython TallyPythonFiles)
