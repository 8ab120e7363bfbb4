#pragma once

// What a gene's excess or lack in a batch is put down to: the batch's condition, its donor, or its technique. Only the
// last is taken out of denoised counts.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/dense.hpp>

namespace limpid::cardec::detail {

/// Groups x genes: the counts that each group has, and those that its cells would have in an average one.
template <class T>
struct Totals {
    Matrix<T> observed;
    Matrix<T> expected;
};

/// The mean of a factor whose Gamma prior has a mean of 1.
template <class Observed, class Expected>
auto shrunk_factor(const Observed& observed, const Expected& expected) {
    // Trades the noise in a faint gene's factor against the effect that it misses.
    constexpr float prior_counts = 3;
    return (observed + float{prior_counts}) / (expected + float{prior_counts});
}

/// As one row.
template <class T>
Matrix<T> column_sums(const Matrix<T>& matrix) {
    auto sums = uninitialised<T>(1, n_cols(matrix));
    nn::sum_rows<T>(matrix, sums.data());
    return sums;
}

/// Adds up the rows of each label.
template <class T>
Matrix<T> pooled_rows(const Matrix<T>& rows, std::span<const std::uint32_t> labels, std::size_t n_labels) {
    auto sums = zeros<T>(n_labels, n_cols(rows));
    for (std::size_t i = 0; i < n_rows(rows); ++i) add_scaled(view(sums)[labels[i]], 1, view(rows)[i], n_cols(rows));
    return sums;
}

/// Conditions x genes. They are fitted in turn with the design's factors, so that a chemistry which is commoner in one
/// condition is not taken for it. The condition goes first, and so has what a factor nested in it cannot tell from it.
template <class T>
Matrix<T> condition_factors(const Totals<T>& batches, const Design& design) {
    constexpr std::size_t rounds_if_crossed = 12;  // each leaves a fraction of the last one's error
    std::vector<std::vector<std::uint32_t>> terms{design.condition};
    terms.insert(terms.end(), design.factors.begin(), design.factors.end());
    std::vector<Matrix<T>> factors;
    factors.reserve(terms.size());
    for (const auto& levels : terms) {
        factors.push_back(xt::ones<T>({count_labels(levels), n_cols(batches.expected)}));
    }
    Matrix<T> fitted = batches.expected;
    for (std::size_t round = 0; round < (design.factors.empty() ? 1 : rounds_if_crossed); ++round) {
        for (std::size_t term = 0; term < terms.size(); ++term) {
            const std::size_t n_levels = n_rows(factors[term]);
            fitted /= take_rows<T>(factors[term], terms[term]);
            const Matrix<T> observed = pooled_rows(batches.observed, terms[term], n_levels);
            const Matrix<T> expected = pooled_rows(fitted, terms[term], n_levels);
            factors[term] = shrunk_factor(observed, expected);
            fitted *= take_rows<T>(factors[term], terms[term]);
        }
    }
    return std::move(factors.front());
}

/// 0 up to `from`, and 1 from `to` on.
inline double ramp(double x, double from, double to) { return std::clamp((x - from) / (to - from), 0.0, 1.0); }

/// A gene's observed counts in a batch over its expected ones.
struct LogRatio {
    double value;
    double noise;  ///< its variance from sampling

    LogRatio(double observed, double expected)
        : value(std::log((observed + 0.5) / (expected + 0.5))),
          noise(1 / std::sqrt((observed + 0.5) * (expected + 0.5))) {}
};

/// The one distribution that the log ratios of most of a batch's genes are from.
struct TechnicalBulk {
    double centre = 0;
    double deviation = 0;

    explicit TechnicalBulk(std::vector<double> log_ratios) : centre(median(log_ratios)) {
        constexpr double normal_deviations_per_median = 1.4826;
        for (double& x : log_ratios) x = std::abs(x - centre);
        deviation = normal_deviations_per_median * median(std::move(log_ratios));
    }

    /// How far a gene lies from the centre, allowing for its own noise.
    double deviations_of(const LogRatio& ratio) const {
        return std::abs(ratio.value - centre) / std::sqrt(deviation * deviation + ratio.noise);
    }

    /// How clearly a gene lies outside it, from 0 to 1.
    double outside(const LogRatio& ratio) const {
        // Techniques have longer tails than a normal distribution, but seldom change a gene several times over.
        constexpr double near_deviations = 2.5;
        constexpr double far_deviations = 4;
        constexpr double near_fold = 4;
        constexpr double far_fold = 8;
        const double by_fold = ramp(std::abs(ratio.value - centre), std::log(near_fold), std::log(far_fold));
        return by_fold * ramp(deviations_of(ratio), near_deviations, far_deviations);
    }

    /// The same, without the genes that a wide distribution has in its own tails.
    double far_outside(const LogRatio& ratio) const {
        constexpr double near_deviations = 4;  // where `outside` is sure
        constexpr double far_deviations = 6;
        return outside(ratio) * ramp(deviations_of(ratio), near_deviations, far_deviations);
    }
};

/// Near 1 if a batch's outliers are few, and near 0 if they are many: other species or annotations differ in a large
/// share of their `genes`, and other protocols or treatments in a large share of their `molecules`.
inline double fewness(double genes, double molecules) {
    // Each is about twice what we have seen between most donors, and below what the others reach.
    constexpr double many_genes = 0.05;
    constexpr double many_molecules = 0.018;
    constexpr int steepness = 8;  // so that at half of those nearly all is kept, and at twice nearly nothing
    return 1 / (1 + std::pow(std::max(genes / many_genes, molecules / many_molecules), steepness));
}

/// Of each gene in one batch: the part of its factor that is biology, such as a donor's sex. That is the whole factor
/// of a gene far outside the others' distribution, if such genes are few.
template <class T>
std::vector<T> kept_factors(std::span<const T> observed, std::span<const T> expected) {
    constexpr T telling_counts = 10;         // the ratio of fewer is mostly noise
    constexpr double most_of_a_gene = 1e-3;  // of the molecules, so that one bright gene is not many
    std::vector<LogRatio> ratios;
    std::vector<double> telling;
    for (std::size_t j = 0; j < observed.size(); ++j) {
        ratios.emplace_back(observed[j], expected[j]);
        if (std::max(observed[j], expected[j]) >= telling_counts) telling.push_back(ratios.back().value);
    }
    std::vector<T> kept(observed.size(), 1);
    if (telling.empty()) return kept;

    const TechnicalBulk bulk(telling);
    const double total = sum_of(expected.data(), expected.size()) + 1;
    double genes = 0;
    double molecules = 0;
    for (std::size_t j = 0; j < kept.size(); ++j) {
        const double share = std::min(std::abs(observed[j] - expected[j]) / total, most_of_a_gene);
        genes += bulk.outside(ratios[j]) / static_cast<double>(telling.size());
        molecules += bulk.far_outside(ratios[j]) * share;
    }
    const double few = fewness(genes, molecules);
    for (std::size_t j = 0; j < kept.size(); ++j) {
        kept[j] = static_cast<T>(std::exp(few * bulk.outside(ratios[j]) * (ratios[j].value - bulk.centre)));
    }
    return kept;
}

/// Batches x genes: what is left of the factors beside those `kept`. They are scaled to average 1 over the counts
/// that decoding gives, so that those add up to the observed ones.
template <class T>
Matrix<T> technical_factors(const Totals<T>& batches, const Matrix<T>& kept) {
    constexpr T tiny = 1e-6;  // a gene may have no expected counts
    const Matrix<T> decoded = batches.expected * kept;
    const Matrix<T> factors = shrunk_factor(batches.observed, decoded);
    const Matrix<T> scale = (column_sums(decoded) + tiny) / (column_sums<T>(decoded * factors) + tiny);
    return factors * scale;
}

}  // namespace limpid::cardec::detail
