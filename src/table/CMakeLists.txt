find_package(simdjson REQUIRED)
pkg_check_modules(TABLE_LIBRARIES REQUIRED IMPORTED_TARGET expat libarchive libutf8proc libzstd zlib)
repjudge_layer(table SUBFOLDERS arrow csv json xlsx USES repjudge_base)
target_link_libraries(repjudge_table PRIVATE simdjson::simdjson PkgConfig::TABLE_LIBRARIES)

add_subdirectory(parquet_plugin)
