#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/sparse_product.hpp>

namespace limpid {

struct PcaOptions {
    std::size_t components = 32;
    std::size_t spare = 16;      ///< further directions carried along, which speed convergence
    std::size_t iterations = 7;  ///< enough for components that stand above the noise
    std::uint64_t seed = default_seed;
};

/// Components beyond the rank of the data are all zero.
template <class T>
struct Pca {
    Matrix<T> axes;                 ///< genes x components, orthonormal
    Matrix<T> scores;               ///< cells x components
    std::vector<double> variances;  ///< of the scores, descending
    Matrix<T> subspace;             ///< the axes and the spare directions: a start for a similar matrix
};

/// Subtracts each column's mean, and returns the means.
template <class T>
std::vector<T> centre_columns(View<T> x) {
    const auto add = [&](std::vector<double>& sums, std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            for (std::size_t j = 0; j < x.cols; ++j) sums[j] += x[i][j];
        }
    };
    const auto sums = detail::reduce_blocks(x.rows, 1024, std::vector<double>(x.cols), add, detail::add_elements);
    std::vector<T> means(x.cols);
    for (std::size_t j = 0; j < x.cols; ++j) means[j] = static_cast<T>(sums[j] / std::max<double>(x.rows, 1));
    detail::for_blocks(x.rows, 1024, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            for (std::size_t j = 0; j < x.cols; ++j) x[i][j] -= means[j];
        }
    });
    return means;
}

/// How much of each component is signal, taking the last for noise.
template <class T>
std::vector<T> signal_weights(const std::vector<double>& variances, double power) {
    std::vector<T> weights;
    weights.reserve(variances.size());
    for (const double variance : variances)
        weights.push_back(variance > 1e-9 * variances[0]
                              ? static_cast<T>(std::pow(1 - 0.9 * variances.back() / variance, power))
                              : 0);
    return weights;
}

namespace detail {

template <class T>
Matrix<T> orthonormalised(const Matrix<T>& columns) {
    const auto wide = converted<double>(columns);
    auto eigen = symmetric_eigen(multiply<double>(Product::atb, wide, wide));
    for (std::size_t i = 0; i < eigen.values.size(); ++i) {
        const bool spanned = eigen.values[i] > 1e-12 * eigen.values[0];
        for (double& x : view(eigen.vectors).row(i)) x *= spanned ? 1 / std::sqrt(eigen.values[i]) : 0;
    }
    return converted<T>(multiply<double>(Product::abt, wide, eigen.vectors));
}

}  // namespace detail

/// PCA by subspace iteration of a cells x `genes` matrix Y that is known only through products, so that it need never
/// be dense: `times(V)` returns Y V and `transposed_times(U)` returns Y' U. Y need not be centred.
template <class T, class Times, class TransposedTimes>
Pca<T> truncated_pca(std::size_t genes, const Times& times, const TransposedTimes& transposed_times,
                     const PcaOptions& options = {}, Matrix<T> start = {}) {
    const std::size_t width = options.components + options.spare;
    if (start.size() == 0) {
        start = uninitialised<T>(genes, width);
        Random random(options.seed);
        std::generate_n(start.data(), start.size(), [&] { return static_cast<T>(random.uniform() - 0.5); });
    }
    detail::require(n_rows(start) == genes && n_cols(start) == width, "the start of a PCA has the wrong shape");
    // Centring Y V centres Y, and Y' U is then the same whether Y is centred or not.
    const auto centred_times = [&](const Matrix<T>& v) {
        Matrix<T> u = times(v);
        centre_columns(view(u));
        return u;
    };
    Matrix<T> basis = std::move(start);
    for (std::size_t i = 0; i < std::max<std::size_t>(options.iterations, 1); ++i) {
        basis = detail::orthonormalised<T>(transposed_times(centred_times(basis)));
    }
    const auto projected = centred_times(basis);
    const auto eigen = detail::symmetric_eigen(multiply<T>(Product::atb, projected, projected));
    const auto leading = view(eigen.vectors).row_range(0, options.components);
    Pca<T> result{
        multiply<T>(Product::abt, basis, leading), multiply<T>(Product::abt, projected, leading), {}, std::move(basis)};
    for (std::size_t i = 0; i < options.components; ++i) {
        result.variances.push_back(std::max(eigen.values[i], 0.0) / std::max<double>(n_rows(projected) - 1.0, 1));
    }
    return result;
}

/// PCA of a sparse matrix, such as log_normalise and scale_genes leave.
template <class T>
Pca<T> truncated_pca(const Csr<T>& values, const PcaOptions& options = {}) {
    const auto by_gene = transposed(values);
    return truncated_pca<T>(
        values.n_genes(), [&](const Matrix<T>& v) { return multiply(values, v); },
        [&](const Matrix<T>& u) { return multiply(by_gene, u); }, options);
}

}  // namespace limpid
