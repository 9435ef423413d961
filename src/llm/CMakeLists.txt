find_package(tomlplusplus REQUIRED)
repjudge_layer(llm USES repjudge_archive repjudge_net nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
