find_package(simdjson REQUIRED)
pkg_check_modules(TEXT_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8 libutf8proc)
repjudge_layer(model SUBFOLDERS hub tokenizer USES repjudge_base repjudge_net PkgConfig::TEXT_LIBRARIES)
target_link_libraries(repjudge_model PRIVATE simdjson::simdjson nlohmann_json::nlohmann_json)
