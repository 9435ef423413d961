find_package(SQLite3 REQUIRED)
find_library(SQLITECPP SQLiteCpp REQUIRED)
repjudge_layer(archive USES repjudge_base ${SQLITECPP} SQLite::SQLite3)
