find_package(OpenSSL REQUIRED COMPONENTS Crypto)
repjudge_layer(base USES fmt::fmt OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS REPJUDGE_VERSION="${PROJECT_VERSION}")

set(root ${PROJECT_SOURCE_DIR})
file(GLOB built_in CONFIGURE_DEPENDS ${root}/rubrics/*.toml ${root}/probes/*.probe ${root}/web/*.*)
repjudge_embed(repjudge_base ${built_in})
