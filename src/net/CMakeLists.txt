find_package(CURL 7.85 REQUIRED)
repjudge_layer(net USES repjudge_base CURL::libcurl)
