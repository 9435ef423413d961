# A stand-in for the CUDA plug-in, which runs its kernels on the CPU.
find_package(Boost REQUIRED COMPONENTS context)
add_library(emulated_gpu MODULE emulated_device.cpp)
target_include_directories(emulated_gpu PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(emulated_gpu PRIVATE Boost::context)
target_compile_options(emulated_gpu PRIVATE -O2 -fno-strict-aliasing -Wno-unknown-pragmas)
set_target_properties(emulated_gpu PROPERTIES PREFIX "" OUTPUT_NAME repjudge_cuda)

add_dependencies(engine_test emulated_gpu)
target_compile_definitions(engine_test PRIVATE
  EMULATOR_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" PLUGIN_FOLDER="${CMAKE_BINARY_DIR}")
