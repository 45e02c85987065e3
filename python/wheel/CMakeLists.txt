# The native part of the wheel: the module, libtally and the `tally` command.
# The last two are compiled too, unless Tally_ROOT names an installed Tally.

cmake_minimum_required(VERSION 3.25)

if(NOT Tally_ROOT)
  include(Toolchain.cmake)
endif()
project(TallyWheel LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_link_options(-s)

if(Tally_ROOT)
  find_package(Tally REQUIRED CONFIG PATHS ${Tally_ROOT} NO_DEFAULT_PATH)
  set(command ${Tally_ROOT}/bin/tally)
else()
  add_subdirectory(../.. tally EXCLUDE_FROM_ALL)
  set_target_properties(TallyCli PROPERTIES
    EXCLUDE_FROM_ALL OFF
    INSTALL_RPATH $ORIGIN/../lib)
  set(command $<TARGET_FILE:TallyCli>)
endif()

add_subdirectory(.. python)
set_target_properties(TallyPython PROPERTIES INSTALL_RPATH $ORIGIN/lib)

install(TARGETS TallyPython DESTINATION tally)
install(PROGRAMS ${command} DESTINATION tally/bin)
# A wheel has no links, so this is the only name of the library.
install(PROGRAMS $<TARGET_FILE:Tally::Tally> DESTINATION tally/lib
  RENAME $<TARGET_SONAME_FILE_NAME:Tally::Tally>)
