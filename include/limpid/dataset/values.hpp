#pragma once

// Telling counts from values that were normalised, logged or scaled.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::io {

struct Verdict {
    bool whole = true;
    std::string not_counts = {};  ///< what the values seem to be; empty for counts, whole or fractional
};

/// Judges a few runs of cells from across the matrix. A quantifier's fractions leave most counts whole, and a
/// decontaminated matrix has no value that repeats. Normalising instead turns all of a cell's ones into one fraction,
/// and gives cells one total.
inline Verdict judge_values(const AnyCounts& counts) {
    constexpr std::size_t runs = 8, run = 64, enough = 20'000;
    std::vector<double> totals, unlogged_totals;
    std::vector<float> all, sorted;
    std::size_t whole = 0, with_repeats = 0, repeating_a_fraction = 0;
    const auto look = [&](std::size_t, const auto&, const auto& values) {
        sorted.assign(values.begin(), values.end());
        std::erase(sorted, 0.F);
        whole += std::count_if(sorted.begin(), sorted.end(), [](float x) { return x == std::floor(x); });
        all.insert(all.end(), sorted.begin(), sorted.end());
    };
    const std::size_t n = counts.n_cells(), step = std::max(n / runs, run);
    const auto sample = [&](const auto& visit) {
        for (std::size_t shift = 0; shift < std::min<std::size_t>(step, 4096) && all.size() < enough; shift += run) {
            for (std::size_t first = shift; first < n; first += step)
                visit_cells(counts, first, std::min(n, first + run), visit);
        }
    };
    sample(look);
    if (!all.empty() && *std::min_element(all.begin(), all.end()) < 0)
        return {false, "scaled or corrected: some are negative"};
    if (whole == all.size()) return {};
    all.clear();
    whole = 0;
    sample([&](std::size_t cell, const auto& genes, const auto& values) {
        look(cell, genes, values);
        if (sorted.size() < 5) return;
        std::sort(sorted.begin(), sorted.end());
        totals.push_back(std::accumulate(sorted.begin(), sorted.end(), 0.0));
        unlogged_totals.push_back(std::accumulate(sorted.begin(), sorted.end(), 0.0, [](double sum, float x) {
            return sum + std::expm1(std::min(x, 50.F));
        }));
        std::ptrdiff_t longest = 0;
        float commonest = 0;
        for (auto from = sorted.begin(), to = from; from != sorted.end(); from = to) {
            to = std::upper_bound(from, sorted.end(), *from);
            if (to - from > longest) longest = to - from, commonest = *from;
        }
        if (longest < 3 || 5 * static_cast<std::size_t>(longest) < sorted.size()) return;
        ++with_repeats;
        repeating_a_fraction += commonest != std::floor(commonest);
    });
    const auto constant = [](const std::vector<double>& sums) {
        const double middle = detail::median(sums);
        const auto near =
            std::count_if(sums.begin(), sums.end(), [&](double sum) { return std::abs(sum - middle) < 1e-3 * middle; });
        return sums.size() >= 5 && 2 * static_cast<std::size_t>(near) > sums.size();
    };
    const bool small = *std::max_element(all.begin(), all.end()) < 21;  // log2 of a million is 20
    if (constant(totals)) return {false, "normalised: every cell has the same total"};
    if (small && constant(unlogged_totals)) return {false, "normalised and logged"};
    const bool mostly_fractions = 5 * whole < all.size();
    if (mostly_fractions && 2 * repeating_a_fraction > with_repeats && 4 * with_repeats > totals.size()) {
        return {false, small ? "normalised and logged" : "normalised"};
    }
    if (small && 20 * whole < all.size() && detail::median(all) > 2.5) return {false, "normalised and logged"};
    return {false};
}

struct Description {
    std::uint64_t nonzeros = 0;
    double total = 0;
    bool whole = true;
};

inline Description describe(const AnyCounts& counts) {
    const auto sums = detail::sum_over_cells(counts, 3, [](double* sum, std::size_t, const auto&, const auto& values) {
        std::uint32_t nonzeros = 0, fractions = 0;
        for (const float x : values) nonzeros += x != 0, fractions += !detail::is_whole(x);

        sum[0] += nonzeros, sum[1] += detail::sum_of(values.data(), values.size()), sum[2] += fractions;
    });
    return {static_cast<std::uint64_t>(sums[0]), sums[1], sums[2] == 0};
}

}  // namespace limpid::io
