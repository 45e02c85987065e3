find_package(GTest REQUIRED)

add_library(TallyTestEnvironment OBJECT Environment.cpp)
link_libraries(TallyTestEnvironment)

add_subdirectory(fuzz)
if(TALLY_FUZZ)
  # Counting the branches of the other tests would only slow them.
  add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()

add_subdirectory(api)
add_subdirectory(conformance)
if(TALLY_FUZZ)
  # The compiler's precompiled header is only for code that counts branches.
  set_target_properties(TallyInterpreter TallyTestIR PROPERTIES
    DISABLE_PRECOMPILE_HEADERS ON)
endif()
add_subdirectory(deployment)
add_subdirectory(mpi)
add_subdirectory(unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
