# A project of its own, for scripts/fuzz.sh: it builds every layer again with sanitizers.
cmake_minimum_required(VERSION 3.22)
project(repjudge_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_BUILD_TYPE Fuzz)
set(REPJUDGE_TESTS OFF CACHE BOOL "")
add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)
add_subdirectory(../.. repjudge EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM LAST_ONLY target)
  cmake_path(GET source STEM layer)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE repjudge_${layer} -fsanitize=fuzzer)
endforeach()
