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
    # The hash changes the source whenever the file does: compiler caches cannot see what the assembler includes.
    file(SHA256 ${file} hash)
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},  // ${hash}\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cpp.in ${source} @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${source})
endfunction()

# Compiles SOURCE into TARGET once for each instruction set, in a namespace of that name. Contraction is off so that a
# value's rounding never depends on which copy of a loop computed it.
function(repjudge_for_each_isa target source)
  set(isas portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND isas avx2 avx512)
  endif()
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  foreach(isa IN LISTS isas)
    add_library(${target}_${isa} OBJECT ${source})
    target_include_directories(${target}_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${target}_${isa} PRIVATE REPJUDGE_ISA=${isa})
    target_compile_options(${target}_${isa} PRIVATE -O3 -ffp-contract=off -fno-math-errno ${${isa}_flags})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()
