#pragma once

#include <cassert>
#include <complex>  // xtensor-blas uses these two without including them
#include <cstddef>
#include <mutex>

#include <xtensor-blas/xblas_config.hpp>
// Only xtensor-blas's BLAS layer: it takes the strides of tiles, and compiles far faster than the expression layer.
#include <xflens/cxxblas/cxxblas.cxx>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>

#ifndef LIMPID_KEEP_BLAS_THREADS
extern "C" {
void openblas_set_num_threads(int);
int openblas_get_num_threads();
}
#endif

namespace limpid {

/// Holds OpenBLAS to one thread while any instance lives, then restores the host program's setting. limpid calls BLAS
/// from TBB tasks, where BLAS's own threads would oversubscribe the cores and change the order of sums.
/// Define LIMPID_KEEP_BLAS_THREADS to leave the setting alone, or to link another BLAS.
class SerialBlas {
public:
    SerialBlas() { count_users(+1); }
    ~SerialBlas() { count_users(-1); }
    SerialBlas(const SerialBlas&) = delete;
    SerialBlas& operator=(const SerialBlas&) = delete;

private:
    static void count_users([[maybe_unused]] int change) {
#ifndef LIMPID_KEEP_BLAS_THREADS
        static std::mutex mutex;
        static int users = 0, host_threads = 1;
        const std::lock_guard lock(mutex);
        if (users == 0) host_threads = openblas_get_num_threads();
        if (host_threads != 1 && (users == 0 || users + change == 0)) {
            openblas_set_num_threads(change > 0 ? 1 : host_threads);
        }
        users += change;
#endif
    }
};

/// Which factors of a product are transposed.
enum class Product { ab, abt, atb };

/// c = scale * product(a, b) + keep * c, on the calling thread.
template <class T>
void gemm(Product product, In<T> a, In<T> b, View<T> c, std::type_identity_t<T> keep = 0,
          std::type_identity_t<T> scale = 1) {
    const bool ta = product == Product::atb, tb = product == Product::abt;
    const std::size_t inner = ta ? a.rows : a.cols;
    require((ta ? a.cols : a.rows) == c.rows && (tb ? b.rows : b.cols) == c.cols && (tb ? b.cols : b.rows) == inner,
            "the shapes of a matrix product do not agree");
    if (c.rows == 0 || c.cols == 0) return;
    const auto index = [](std::size_t n) { return static_cast<xt::blas_index_t>(n); };
    const auto stride = [&](const auto& m) { return index(std::max<std::size_t>(m.stride, 1)); };
    const SerialBlas serial;
    cxxblas::gemm(cxxblas::RowMajor, ta ? cxxblas::Trans : cxxblas::NoTrans, tb ? cxxblas::Trans : cxxblas::NoTrans,
                  index(c.rows), index(c.cols), index(inner), scale, a.data, stride(a), b.data, stride(b), keep, c.data,
                  stride(c));
}

/// product(a, b) for a tall `a`, in parallel over blocks of its rows.
template <class T>
Matrix<T> multiply(Product product, In<T> a, In<T> b) {
    constexpr std::size_t block = 256;
    if (product == Product::atb) {
        const auto add = [&](Matrix<T>& sum, std::size_t first, std::size_t last) {
            gemm(product, a.row_range(first, last), b.row_range(first, last), view(sum), 1);
        };
        return reduce_blocks(a.rows, 2 * block, zeros<T>(a.cols, b.cols), add, add_elements, 32);
    }
    auto c = uninitialised<T>(a.rows, product == Product::abt ? b.rows : b.cols);
    for_blocks(a.rows, block, [&](std::size_t first, std::size_t last) {
        gemm(product, a.row_range(first, last), b, view(c).row_range(first, last));
    });
    return c;
}

}  // namespace limpid
