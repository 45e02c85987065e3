find_package(CLI11 2.1 REQUIRED CONFIG)

add_library(TallyCommands STATIC
  Arguments.cpp
  CommandLine.cpp
  Compile.cpp
  CompileExecutable.cpp
  Console.cpp
  FileSearch.cpp
  Health.cpp
  Inputs.cpp
  Jobs.cpp
  KernelFamily.cpp
  Launcher.cpp
  PlanCost.cpp
  PlanJson.cpp
  PlanReport.cpp
  ProgressBar.cpp
  ResultFiles.cpp
  ResultViews.cpp
  RowSettings.cpp
  Run.cpp
  RunReport.cpp
  SampleCall.cpp
  Scan.cpp
  ScanReport.cpp)
target_link_libraries(TallyCommands
  PUBLIC Tally TallyFormats PRIVATE CLI11::CLI11)
# Optimising CLI11 takes long and gains nothing.
set_source_files_properties(CommandLine.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(CommandLine.cpp CompileExecutable.cpp PROPERTIES
  COMPILE_DEFINITIONS TALLY_VERSION="${PROJECT_VERSION}")

add_executable(TallyCli Main.cpp Signals.cpp)
set_target_properties(TallyCli PROPERTIES OUTPUT_NAME tally)
target_link_libraries(TallyCli PRIVATE TallyCommands)
