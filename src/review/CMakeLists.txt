pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
repjudge_layer(review USES repjudge_archive repjudge_judge)
target_link_libraries(repjudge_review PRIVATE PkgConfig::HTTPLIB nlohmann_json::nlohmann_json)
