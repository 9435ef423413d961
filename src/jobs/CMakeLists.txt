set(uses base grade table stats learn engine probe llm archive judge review report distill)
set(libraries nlohmann_json::nlohmann_json)
foreach(layer IN LISTS uses)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    list(APPEND libraries repjudge_${layer})
  endif()
endforeach()
repjudge_layer(jobs SUBFOLDERS verbs USES ${libraries})

# verbs/NAME.cpp defines NAME_verb().
file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/verbs verbs/*.cpp)
list(TRANSFORM names REPLACE "(.*)\\.cpp" "\\1_verb()")
list(JOIN names ", " calls)
list(TRANSFORM names PREPEND "Verb ")
file(CONFIGURE OUTPUT verbs.cpp CONTENT "#include \"repjudge/verb.h\"\nnamespace repjudge {\n@names@;
const std::vector<Verb>& verbs() { static const std::vector<Verb> all = {@calls@}; return all; }\n}\n" @ONLY)
target_sources(repjudge_jobs PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/verbs.cpp)
