find_package(GTest REQUIRED)

add_subdirectory(conformance)
add_subdirectory(unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
