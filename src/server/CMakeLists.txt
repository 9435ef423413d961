find_package(Boost REQUIRED)
repjudge_layer(server USES repjudge_jobs)
target_link_libraries(repjudge_server PRIVATE Boost::headers)
# Parsing HTTP is a tiny part of a request, and optimising Beast would double this folder's build time.
set_source_files_properties(connection.cpp PROPERTIES COMPILE_OPTIONS -O0)
