find_package(Boost REQUIRED)
repjudge_layer(stats USES repjudge_compute Boost::headers)
