#pragma once

// The factors that bring each state's totals to the observed ones, in each condition. A negative binomial with a log
// link does not keep totals: a few cells with much of a gene lift the mean of all that resemble them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/calibration.hpp>
#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// Of each gene: the variance of its rows' true factors about 1, by the method of moments.
template <class T>
std::vector<double> factor_variances(const Totals<T>& totals) {
    constexpr double full_weight = 3;  // rows with more expected counts weigh alike, so that the largest do not decide
    std::vector<double> excess(n_cols(totals.observed));
    std::vector<double> weights(excess.size());
    for (std::size_t row = 0; row < n_rows(totals.observed); ++row) {
        for (std::size_t j = 0; j < excess.size(); ++j) {
            const double observed = totals.observed(row, j);
            const double expected = totals.expected(row, j);
            const double weight = 1 / ((expected + full_weight) * (expected + full_weight));
            excess[j] += weight * ((observed - expected) * (observed - expected) - observed);
            weights[j] += weight * expected * expected;
        }
    }
    // One more row that is as expected, for a gene that has hardly any counts.
    for (std::size_t j = 0; j < excess.size(); ++j) excess[j] = std::max(excess[j], 0.0) / (weights[j] + 1);
    return excess;
}

/// Observed over expected counts, drawn towards 1 as far as their gap can be chance. It is believed if the gene's
/// other rows have such gaps too, or if it is far beyond chance by itself.
inline double believed_factor(double observed, double expected, double variance) {
    constexpr double chance = 9;   // three deviations, squared: there are many rows and genes
    constexpr double tiny = 1e-3;  // a row may have no cells
    const double gap = observed - expected;
    const double surprise = gap * gap / ((observed + expected) / 2 + 1);
    const double signal = expected * variance + std::max(surprise - chance, 0.0);
    return 1 + signal / (1 + signal) * gap / (expected + tiny);
}

/// The totals of the states' rows over a branch's genes. Tiles may be added from several threads at once.
template <class T>
class StateTotals {
public:
    StateTotals(const CountStates<T>& states, std::size_t genes)
        : totals_{zeros<T>(states.rows(), genes), zeros<T>(states.rows(), genes)} {}

    /// One cell's counts of a tile of genes, and their means. It overwrites both.
    void add(const typename CountStates<T>::Blend& blend, nn::Tile tile, T* counts, T* means) {
        // A cell weighs less where its mean passes this, or a few bright ones would hide an excess in all the others.
        constexpr T bright = 5;
        for (std::size_t j = 0; j < tile.width(); ++j) {
            const T weight = bright / (bright + means[j]);
            counts[j] *= weight;
            means[j] *= weight;
        }
        for (std::size_t k = 0; k < blend.rows.size(); ++k) {
            add_scaled(view(totals_.observed)[blend.rows[k]] + tile.first, blend.shares[k], counts, tile.width());
            add_scaled(view(totals_.expected)[blend.rows[k]] + tile.first, blend.shares[k], means, tile.width());
        }
    }

    /// Rows x genes.
    Matrix<T> factors() const {
        const std::vector<double> variances = factor_variances(totals_);
        auto factors = uninitialised<T>(n_rows(totals_.observed), variances.size());
        for_tasks(n_rows(factors), [&](std::size_t row) {
            for (std::size_t j = 0; j < variances.size(); ++j) {
                factors(row, j) = T(believed_factor(totals_.observed(row, j), totals_.expected(row, j), variances[j]));
            }
        });
        return factors;
    }

private:
    Totals<T> totals_;
};

/// Sets the rows that stand for an unknown condition: each state's mean over its `cells`, which are given by row.
template <class T>
void average_conditions(const CountStates<T>& states, std::span<const double> cells, View<T> factors) {
    constexpr double tiny = 1e-3;  // a state may have no cells
    if (states.conditions == 1) return;
    const std::size_t first_average = states.first_row(no_label);
    for (std::size_t k = 0; k < states.size(); ++k) {
        const std::span<T> average = factors.row(first_average + k);
        std::ranges::fill(average, 0);
        double total = 0;
        for (std::size_t row = k; row < first_average; row += states.size()) {
            add_scaled(average.data(), T(cells[row] + tiny), factors[row], factors.cols);
            total += cells[row] + tiny;
        }
        for (T& factor : average) factor /= T(total);
    }
}

}  // namespace limpid::cardec::detail
