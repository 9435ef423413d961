set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(engine_speed EXCLUDE_FROM_ALL engine_speed.cpp)
target_link_libraries(engine_speed PRIVATE repjudge_engine nlohmann_json::nlohmann_json)

# oneDNN is a yardstick here, and no part of the product.
find_library(ONEDNN dnnl)
find_package(OpenMP)
if(ONEDNN AND OpenMP_CXX_FOUND)
  add_executable(bare_rate EXCLUDE_FROM_ALL bare_rate.cpp)
  target_link_libraries(bare_rate PRIVATE repjudge_engine ${ONEDNN} OpenMP::OpenMP_CXX)
endif()

add_executable(fit_speed EXCLUDE_FROM_ALL fit_speed.cpp)
target_link_libraries(fit_speed PRIVATE repjudge_learn)

add_executable(distill_savings EXCLUDE_FROM_ALL distill_savings.cpp distill_baselines.cpp)
target_link_libraries(distill_savings PRIVATE repjudge_distill nlohmann_json::nlohmann_json)
