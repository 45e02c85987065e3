# What `cmake --install` and `cpack` deliver. It may be moved as a whole.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS Tally TallyRuntimeOnly EXPORT Tally
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tally TYPE INCLUDE)
install(FILES LICENSE third_party/NOTICES.txt TYPE DOC)
install(FILES third_party/dlpack/LICENSE TYPE DOC RENAME LICENSE.dlpack)

file(RELATIVE_PATH to_libraries
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(TallyCli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS TallyCli tally-opt)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tally)
install(EXPORT Tally NAMESPACE Tally:: FILE TallyTargets.cmake
  DESTINATION ${package})
write_basic_package_version_file(TallyConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/TallyConfig.cmake
  ${PROJECT_BINARY_DIR}/TallyConfigVersion.cmake DESTINATION ${package})

set(CPACK_GENERATOR TXZ)
set(CPACK_PACKAGE_FILE_NAME
  tally-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
include(CPack)
