# repjudge_layer(NAME USES libraries...) makes the library repjudge_NAME from the sources in the current folder and in
# its SUBFOLDERS.
function(repjudge_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;SUBFOLDERS")
  list(TRANSFORM layer_SUBFOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${layer_SUBFOLDERS})
  add_library(repjudge_${name} STATIC ${sources})
  target_include_directories(repjudge_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(repjudge_${name} PUBLIC ${layer_USES})
endfunction()

# Links files into TARGET, where base/embedded.h finds them by their path in the repository.
function(repjudge_embed target)
  set(assembly "")
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    string(MAKE_C_IDENTIFIER "repjudge_${name}" symbol)
    string(APPEND assembly
      "asm(R\"(.pushsection .rodata\n.balign 64\n${symbol}:\n.incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n"
      "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${source})
endfunction()
