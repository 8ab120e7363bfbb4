find_package(benchmark REQUIRED)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
limpid_executable(bench_kernels "limpid::limpid;benchmark::benchmark_main" ${kernels})
