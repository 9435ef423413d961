repjudge_layer(compute USES repjudge_base)
repjudge_for_each_isa(repjudge_compute simd/product_kernels.cpp)
target_compile_options(repjudge_compute PRIVATE -O3)
