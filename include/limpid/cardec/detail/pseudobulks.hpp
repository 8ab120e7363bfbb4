#pragma once

// Each gene's rate in small sets of like cells (pseudobulks), and its factor in each group of the batch term, under
//   count = exposure * rate of the pseudobulk * factor of the group,
// where a cell's exposure is its size factor. Genes are independent, and rates and factors are fitted in turn.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/dense.hpp>

namespace limpid::cardec::detail {

/// A cell far deeper than the rest would decide its pseudobulk alone, and so is weighted down.
inline double pseudobulk_weight(double size_factor) {
    constexpr double deepest = 4;  // times the median; trades that risk against the counts that are lost
    return std::min(1.0, deepest / size_factor);
}

/// Labels x the model's `genes`: the weighted counts of each label's cells.
template <class T>
Matrix<T> weighted_sums(const CountData<T>& data, std::size_t genes, std::span<const std::uint32_t> labels,
                        std::size_t n_labels) {
    const auto add = [&](T* sums, std::size_t cell, const auto& own_genes, const auto& counts) {
        const auto weight = static_cast<T>(pseudobulk_weight(data.size_factors[cell]));
        for (std::size_t j = 0; j < own_genes.size(); ++j) {
            // Without an `if`: genes outside the model go to a spare last column.
            const std::size_t column = data.columns[own_genes[j]];
            sums[std::min(column, genes)] += weight * counts[j];
        }
    };
    const Matrix<T> sums = sum_by_label<T>(data.counts, labels, n_labels, genes + 1, add);
    return copy_of<T>(view(sums).col_range(0, genes));
}

/// Groups x pseudobulks: the weighted size factors of the cells that are in both.
template <class T>
Matrix<T> exposures(const CountData<T>& data, std::size_t n_groups, const Partition& pseudobulks) {
    auto exposure = zeros<T>(n_groups, pseudobulks.count);
    for (std::size_t i = 0; i < pseudobulks.labels.size(); ++i) {
        const double size_factor = data.size_factors[i];
        exposure(data.groups[i], pseudobulks.labels[i]) += static_cast<T>(pseudobulk_weight(size_factor) * size_factor);
    }
    return exposure;
}

/// The rate of a gene in a pseudobulk, shrunk towards the gene's mean rate, which is 1 / `exposure_per_count`. The
/// prior is worth under one count, so that a rate is never 0.
template <class T>
T shrunk_rate(T count, T exposure, T exposure_per_count) {
    // These trade the noise in faint genes against the contrast of markers.
    constexpr T prior_counts = 0.7;
    constexpr T most_prior_per_exposure = 30;  // so that it does not swamp the pseudobulk in a very faint gene
    constexpr T counts_to_halve = 4;           // it fades where the pseudobulk has counts of its own
    const T full_prior = std::min(prior_counts * exposure_per_count, most_prior_per_exposure * exposure + 1);
    const T prior_exposure = full_prior / (1 + count / counts_to_halve);
    return (count + prior_exposure / exposure_per_count) / (exposure + prior_exposure);
}

/// The fit for a block of genes, on the calling thread. It borrows the exposures.
template <class T>
class RateFit {
public:
    /// `counts` is pseudobulks x genes. `factors` is groups x genes: 1, or 0 where a gene was not measured.
    RateFit(const Matrix<T>& exposure, In<T> counts, In<T> factors)
        : exposure_(exposure),
          counts_(copy_of<T>(counts)),
          factors_(copy_of<T>(factors)),
          exposed_(exposed()),
          gene_exposure_(column_sums(exposed_)) {}

    /// `group_counts` is groups x genes. The factors have a Gamma prior of mean 1.
    void fit_factors(In<T> group_counts) {
        constexpr int rounds = 8;      // fixed, with no test of convergence
        constexpr T prior_counts = 3;  // trades the noise in a faint gene's factor against the effect that it misses
        const Matrix<T> observed = copy_of<T>(group_counts);
        auto expected = uninitialised<T>(n_rows(observed), n_cols(observed));
        for (int round = 0; round < rounds; ++round) {
            const Matrix<T> rates = counts_ / (exposed_ + tiny);
            gemm(Product::ab, exposure_, rates, view(expected));
            factors_ = xt::where(factors_ > T{0}, (observed + prior_counts) / (expected + prior_counts), T{0});
            exposed_ = exposed();
        }
    }

    /// Sets the results, with each gene's factors scaled to average 1 over the cells.
    void write(View<T> log_rates, View<T> factors) const {
        constexpr T least_total = 0.1;  // so that a gene with no count has a mean rate
        const Matrix<T> scale = (gene_exposure_ + tiny) / (column_sums(exposed_) + tiny);
        const Matrix<T> exposure_per_count = (gene_exposure_ + tiny) / (column_sums(counts_) + least_total);
        copy<T>(Matrix<T>(factors_ * scale), factors);
        for (std::size_t m = 0; m < log_rates.rows; ++m) {
            for (std::size_t j = 0; j < log_rates.cols; ++j) {
                log_rates[m][j] = shrunk_rate(counts_(m, j), exposed_(m, j) * scale(0, j), exposure_per_count(0, j));
            }
            log_each(log_rates[m], log_rates.cols);
        }
    }

private:
    static constexpr T tiny = 1e-6;  // an exposure is 0 where no cell measured the gene

    static Matrix<T> column_sums(const Matrix<T>& matrix) {
        auto sums = uninitialised<T>(1, n_cols(matrix));
        nn::sum_rows<T>(matrix, sums.data());
        return sums;
    }

    Matrix<T> exposed() const {
        auto product = uninitialised<T>(n_cols(exposure_), n_cols(factors_));
        gemm(Product::atb, exposure_, factors_, view(product));
        return product;
    }

    const Matrix<T>& exposure_;
    Matrix<T> counts_;
    Matrix<T> factors_;
    Matrix<T> exposed_;        // pseudobulks x genes: exposures times factors, summed over the groups
    Matrix<T> gene_exposure_;  // one row: that of all the cells that measured each gene
};

template <class T>
struct Rates {
    Matrix<T> log_rates;  ///< pseudobulks x genes
    Matrix<T> factors;    ///< groups x genes
};

/// Whether a group's factors may differ from 1.
enum class Factors { fixed, free };

/// `measured` is groups x the model's genes: 1, or 0 where a group's panel lacks the gene, and its factor then stays 0.
template <class T>
Rates<T> fit_rates(const CountData<T>& data, const Partition& pseudobulks, Matrix<T> measured, Factors factors) {
    constexpr std::size_t genes_per_task = 256;  // their part of every pseudobulk stays in the cache
    const std::size_t groups = n_rows(measured);
    const std::size_t genes = n_cols(measured);
    const bool fits_factors = factors == Factors::free && groups > 1;
    const Matrix<T> exposure = exposures(data, groups, pseudobulks);
    const Matrix<T> group_counts = fits_factors ? weighted_sums(data, genes, data.groups, groups) : Matrix<T>();
    // Each block of the results starts as its input.
    Rates<T> result{.log_rates = weighted_sums(data, genes, pseudobulks.labels, pseudobulks.count),
                    .factors = std::move(measured)};
    for_blocks(genes, genes_per_task, [&](std::size_t first, std::size_t last) {
        const View<T> own_rates = view(result.log_rates).col_range(first, last);
        const View<T> own_factors = view(result.factors).col_range(first, last);
        RateFit<T> fit(exposure, own_rates, own_factors);
        if (fits_factors) fit.fit_factors(view(group_counts).col_range(first, last));
        fit.write(own_rates, own_factors);
    });
    return result;
}

}  // namespace limpid::cardec::detail
