#pragma once

// How well two partitions of the same cells agree.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include <limpid/core/error.hpp>
#include <limpid/metrics/labels.hpp>

namespace limpid::metrics {
namespace detail {

/// The contingency table of two labellings, with its margins.
struct Contingency {
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> joint;  ///< cells with each pair of labels that occurs
    LabelSizes first;
    LabelSizes second;
    double cells;

    Contingency(Labels a, Labels b) : cells(static_cast<double>(a.size())) {
        require(a.size() == b.size(), "the two labellings have ", a.size(), " and ", b.size(), " cells");
        require(!a.empty(), "there are no labels to compare");
        for (std::size_t cell = 0; cell < a.size(); ++cell) ++joint[{a[cell], b[cell]}];
        for (const auto& [labels, size] : joint) {
            first[labels.first] += size;
            second[labels.second] += size;
        }
    }
};

inline double pairs_among(double cells) { return cells * (cells - 1) / 2; }

/// The pairs of cells that share a group, given a map of the groups' sizes.
template <class Sizes>
double pairs_within(const Sizes& sizes) {
    double pairs = 0;
    for (const auto& [label, size] : sizes) pairs += pairs_among(size);
    return pairs;
}

}  // namespace detail

/// 1 for the same partition, about 0 for unrelated ones (Hubert and Arabie 1985).
inline double adjusted_rand_index(Labels a, Labels b) {
    const detail::Contingency table(a, b);
    const double in_a = detail::pairs_within(table.first);
    const double in_b = detail::pairs_within(table.second);
    const double in_both = detail::pairs_within(table.joint);
    if (in_both == in_a && in_both == in_b) return 1;  // also for trivial partitions, whose formula is 0 / 0
    const double by_chance = in_a * in_b / detail::pairs_among(table.cells);
    const double at_most = (in_a + in_b) / 2;
    return (in_both - by_chance) / (at_most - by_chance);
}

/// 2 I(a, b) / (H(a) + H(b)), between 0 and 1.
inline double normalised_mutual_information(Labels a, Labels b) {
    const detail::Contingency table(a, b);
    const double entropies = detail::entropy(table.first, table.cells) + detail::entropy(table.second, table.cells);
    if (entropies == 0) return 1;
    const double mutual_information = entropies - detail::entropy(table.joint, table.cells);
    return std::clamp(2 * mutual_information / entropies, 0.0, 1.0);
}

/// The share of cells that are of their cluster's commonest type.
inline double purity(Labels types, Labels clusters) {
    const detail::Contingency table(types, clusters);
    detail::LabelSizes of_commonest_type;
    for (const auto& [labels, size] : table.joint) {
        const auto [type, cluster] = labels;
        of_commonest_type[cluster] = std::max(of_commonest_type[cluster], size);
    }
    double pure = 0;
    for (const auto& [cluster, size] : of_commonest_type) pure += size;
    return pure / table.cells;
}

}  // namespace limpid::metrics
