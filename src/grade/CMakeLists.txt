find_package(tomlplusplus REQUIRED)
repjudge_layer(grade USES repjudge_base tomlplusplus::tomlplusplus)
