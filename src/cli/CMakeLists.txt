find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(repjudge ${sources})
target_link_libraries(repjudge PRIVATE repjudge_jobs CLI11::CLI11)
# Parsing a command line takes microseconds, and optimising CLI11 takes longer than building the rest of this folder.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
