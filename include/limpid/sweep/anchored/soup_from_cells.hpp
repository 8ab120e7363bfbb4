#pragma once

// The ambient profile of a sample without empty droplets: a blend of the types. Some types leak more readily than
// others, which shows in how much of their own genes the other types hold.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/profiles.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// Where one gene comes from, and what the types that have far less of it hold.
struct Leak {
    std::size_t source = 0;  ///< the type of whose molecules it has the largest share
    double counts = 0;       ///< of the gene in those other types
    double cells = 0;        ///< of those types
    double molecules = 0;    ///< of those types
};

inline Leak leak_of(const TypeTotals& totals, std::size_t gene) {
    constexpr double most_ratio = 0.2;  // to the source's share; a type with more probably expresses the gene too
    const auto share = [&](std::size_t k) { return totals.observed(k, gene) / (totals.molecules[k] + 1); };
    Leak leak;
    for (std::size_t k = 1; k < totals.n_types(); ++k) {
        if (share(k) > share(leak.source)) leak.source = k;
    }
    for (std::size_t k = 0; k < totals.n_types(); ++k) {
        if (share(k) >= most_ratio * share(leak.source)) continue;
        leak.counts += totals.observed(k, gene);
        leak.cells += totals.cells[k];
        leak.molecules += totals.molecules[k];
    }
    return leak;
}

/// For each type, the load that its genes imply in the other types' cells if the soup were the `pooled` profile; 0
/// where too few genes tell.
inline std::vector<double> leakiness_of_types(const TypeTotals& totals, const std::vector<double>& pooled) {
    constexpr double least_typical = 100;    // counts, if the others expressed the gene: a small part must still show
    constexpr std::size_t fewest_genes = 3;  // so that one odd gene does not decide
    constexpr double quantile = 0.3;         // low, since faint expression in the others can only add
    std::vector<std::vector<Weighted>> loads(totals.n_types());
    for (std::size_t g = 0; g < pooled.size(); ++g) {
        const Leak leak = leak_of(totals, g);
        if (leak.molecules * pooled[g] < least_typical) continue;
        const double load = (leak.counts + 0.5) / (leak.cells * pooled[g]);
        loads[leak.source].push_back({.value = load, .weight = std::sqrt(pooled[g]) * leak.cells});
    }
    std::vector<double> leakiness(loads.size());
    for (std::size_t k = 0; k < loads.size(); ++k) {
        if (loads[k].size() >= fewest_genes) leakiness[k] = weighted_quantile(std::move(loads[k]), quantile);
    }
    return leakiness;
}

/// The types' counts, each weighted by its leakiness over the typical one; `pooled` if no type's can be told.
inline std::vector<double> soup_from_cells(const TypeTotals& totals, const std::vector<double>& pooled) {
    constexpr double widest_ratio = 25;  // either way: one fragile type can make most of the soup
    const std::vector<double> leakiness = leakiness_of_types(totals, pooled);
    std::vector<Weighted> known;
    for (std::size_t k = 0; k < leakiness.size(); ++k) {
        if (leakiness[k] > 0) known.push_back({.value = leakiness[k], .weight = totals.molecules[k]});
    }
    const double typical = weighted_median(std::move(known));
    if (typical <= 0) return pooled;

    std::vector<double> soup(pooled.size());
    for (std::size_t k = 0; k < leakiness.size(); ++k) {
        const double weight = leakiness[k] > 0 ? std::clamp(leakiness[k] / typical, 1 / widest_ratio, widest_ratio) : 1;
        as_array(soup) += weight * row_of(totals.observed, k);
    }
    return pooled_profile(std::move(soup));
}

}  // namespace limpid::sweep::detail
