repjudge_layer(engine SUBFOLDERS cpu USES repjudge_compute repjudge_model)
repjudge_for_each_isa(repjudge_engine cpu/simd/attention_kernels.cpp)
target_compile_options(repjudge_engine PRIVATE -O3)
