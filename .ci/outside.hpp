// The outside headers that take longest to parse. The checks of our own code start from these, precompiled.

#include <immintrin.h>

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>
#include <nlohmann/json.hpp>
#include <xtensor/xadapt.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>

// As core/blas.hpp has them, in this order.
#include <complex>

#include <xtensor-blas/xblas_config.hpp>

#include <xflens/cxxblas/cxxblas.cxx>
