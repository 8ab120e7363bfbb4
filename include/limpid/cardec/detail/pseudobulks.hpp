#pragma once

// Each gene's rate in small sets of like cells (pseudobulks), and its factor in each group of the batch term, under
//   count = exposure * rate of the pseudobulk * factor of the group,
// where a cell's exposure is its size factor. Genes are independent, and rates and factors are fitted in turn.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <limpid/cardec/detail/batch_factors.hpp>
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

/// Labels x the model's `genes`: the weighted counts of each label's cells, each times `scale_of(cell, column)`.
template <class T, class Scale>
Matrix<T> weighted_sums(const CountData<T>& data, std::size_t genes, std::span<const std::uint32_t> labels,
                        std::size_t n_labels, const Scale& scale_of) {
    const auto add = [&](T* sums, std::size_t cell, const auto& own_genes, const auto& counts) {
        const auto weight = static_cast<T>(pseudobulk_weight(data.size_factors[cell]));
        for (std::size_t j = 0; j < own_genes.size(); ++j) {
            const std::uint32_t column = data.columns[own_genes[j]];
            if (column != no_column) sums[column] += weight * counts[j] * scale_of(cell, column);
        }
    };
    return sum_by_label<T>(data.counts, labels, n_labels, genes, add);
}

/// Pseudobulks x genes.
template <class T>
Matrix<T> pseudobulk_counts(const CountData<T>& data, std::size_t genes, const Partition& pseudobulks) {
    return weighted_sums(data, genes, pseudobulks.labels, pseudobulks.count,
                         [](std::size_t, std::size_t) { return T{1}; });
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
    /// `counts` is pseudobulks x genes. `factors` is groups x genes, with 0 where a gene was not measured.
    RateFit(const Matrix<T>& exposure, In<T> counts, In<T> factors)
        : exposure_(exposure),
          counts_(copy_of<T>(counts)),
          factors_(copy_of<T>(factors)),
          exposed_(exposed()),
          gene_exposure_(column_sums(exposed_)) {}

    /// Fits the factors to `observed`, which is groups x genes. Sets what each group would have with a factor of 1, if
    /// each gene's factors averaged 1 over the cells.
    void fit_factors(In<T> observed, View<T> expected) {
        constexpr int rounds = 8;  // fixed, with no test of convergence
        const Matrix<T> counts = copy_of<T>(observed);
        auto unscaled = uninitialised<T>(n_rows(counts), n_cols(counts));
        for (int round = 0; round < rounds; ++round) {
            const Matrix<T> rates = counts_ / (exposed_ + tiny);
            gemm(Product::ab, exposure_, rates, view(unscaled));
            factors_ = xt::where(factors_ > T{0}, shrunk_factor(counts, unscaled), T{0});
            exposed_ = exposed();
        }
        const Matrix<T> mean_factors = (column_sums(exposed_) + tiny) / (gene_exposure_ + tiny);
        copy<T>(Matrix<T>(xt::where(factors_ > T{0}, unscaled * mean_factors, T{0})), expected);
    }

    /// Sets them under the factors that it was given.
    void write_log_rates(View<T> log_rates) const {
        constexpr T least_total = 0.1;  // so that a gene with no count has a mean rate
        const Matrix<T> exposure_per_count = (gene_exposure_ + tiny) / (column_sums(counts_) + least_total);
        for (std::size_t m = 0; m < log_rates.rows; ++m) {
            for (std::size_t j = 0; j < log_rates.cols; ++j) {
                log_rates[m][j] = shrunk_rate(counts_(m, j), exposed_(m, j), exposure_per_count(0, j));
            }
            log_each(log_rates[m], log_rates.cols);
        }
    }

private:
    static constexpr T tiny = 1e-6;  // an exposure is 0 where no cell measured the gene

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

/// Calls `use(fit, first, last)` with the RateFit of each block of genes, in parallel. `counts` and `factors` are as
/// for that.
template <class T, class Use>
void for_rate_fits(const CountData<T>& data, const Partition& pseudobulks, const Matrix<T>& counts,
                   const Matrix<T>& factors, const Use& use) {
    constexpr std::size_t genes_per_task = 256;  // their part of every pseudobulk stays in the cache
    const Matrix<T> exposure = exposures(data, n_rows(factors), pseudobulks);
    for_blocks(n_cols(factors), genes_per_task, [&](std::size_t first, std::size_t last) {
        RateFit<T> fit(exposure, view(counts).col_range(first, last), view(factors).col_range(first, last));
        use(fit, first, last);
    });
}

/// Of the pseudobulks' `counts`: the weights with which they vote on a gene's factors. They keep each gene's total.
/// Without them one would decide alone: a few red cells in one batch would make haemoglobin a batch effect in all.
template <class T>
Matrix<T> vote_weights(const Matrix<T>& counts) {
    constexpr T enough = 30;  // counts; beyond them, a pseudobulk's mix of cells matters more than sampling noise
    constexpr T tiny = 1e-6;  // a gene may have no counts
    const Matrix<T> weights = enough / (enough + counts);
    const Matrix<T> scale = (column_sums(counts) + tiny) / (column_sums<T>(counts * weights) + tiny);
    return weights * scale;
}

/// `measured` is groups x the model's genes: 1, or 0 where a group's panel lacks the gene, of which it expects none.
template <class T>
Totals<T> group_totals(const CountData<T>& data, const Partition& pseudobulks, const Matrix<T>& measured) {
    Matrix<T> counts = pseudobulk_counts(data, n_cols(measured), pseudobulks);
    const Matrix<T> votes = vote_weights(counts);
    counts *= votes;
    const auto vote_of = [&](std::size_t cell, std::size_t gene) {
        return view(votes)[pseudobulks.labels[cell]][gene];
    };
    Totals<T> totals{
        .observed = weighted_sums(data, n_cols(measured), data.groups, n_rows(measured), vote_of) * measured,
        .expected = uninitialised<T>(n_rows(measured), n_cols(measured))};
    for_rate_fits(data, pseudobulks, counts, measured, [&](RateFit<T>& fit, std::size_t first, std::size_t last) {
        fit.fit_factors(view(totals.observed).col_range(first, last), view(totals.expected).col_range(first, last));
    });
    return totals;
}

/// Pseudobulks x genes, given the `factors` of the groups.
template <class T>
Matrix<T> pseudobulk_log_rates(const CountData<T>& data, const Partition& pseudobulks, const Matrix<T>& factors) {
    auto log_rates = uninitialised<T>(pseudobulks.count, n_cols(factors));
    const Matrix<T> counts = pseudobulk_counts(data, n_cols(factors), pseudobulks);
    for_rate_fits(data, pseudobulks, counts, factors, [&](const RateFit<T>& fit, std::size_t first, std::size_t last) {
        fit.write_log_rates(view(log_rates).col_range(first, last));
    });
    return log_rates;
}

}  // namespace limpid::cardec::detail
