#pragma once

// How well two partitions of the same cells agree. Labels are any integers; only equality matters.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include <limpid/core/error.hpp>

namespace limpid::metrics {

/// One label a cell.
using Labels = std::span<const std::uint32_t>;

namespace detail {

struct Contingency {
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> joint;
    std::map<std::uint32_t, double> first, second;
    double n;

    Contingency(Labels a, Labels b) : n(static_cast<double>(a.size())) {
        require(a.size() == b.size(), "the two labellings have ", a.size(), " and ", b.size(), " cells");
        require(!a.empty(), "there are no labels to compare");
        for (std::size_t i = 0; i < a.size(); ++i) ++joint[{a[i], b[i]}];
        for (const auto& [labels, size] : joint) {
            first[labels.first] += size;
            second[labels.second] += size;
        }
    }
};

template <class Sizes>
double pairs_within(const Sizes& groups) {
    double pairs = 0;
    for (const auto& [label, size] : groups) pairs += size * (size - 1) / 2;
    return pairs;
}

template <class Sizes>
double entropy(const Sizes& groups, double n) {
    double sum = 0;
    for (const auto& [label, size] : groups) sum -= size / n * std::log(size / n);
    return sum;
}

}  // namespace detail

/// 1 for the same partition, about 0 for unrelated ones (Hubert and Arabie 1985).
inline double adjusted_rand_index(Labels a, Labels b) {
    const detail::Contingency table(a, b);
    const double in_both = detail::pairs_within(table.joint);
    const double in_a = detail::pairs_within(table.first), in_b = detail::pairs_within(table.second);
    if (in_both == in_a && in_both == in_b) return 1;
    const double by_chance = in_a * in_b / (table.n * (table.n - 1) / 2);
    return (in_both - by_chance) / ((in_a + in_b) / 2 - by_chance);
}

/// 2 I(a, b) / (H(a) + H(b)), between 0 and 1.
inline double normalised_mutual_information(Labels a, Labels b) {
    const detail::Contingency table(a, b);
    const double apart = detail::entropy(table.first, table.n) + detail::entropy(table.second, table.n);
    if (apart == 0) return 1;
    return std::clamp(2 * (apart - detail::entropy(table.joint, table.n)) / apart, 0.0, 1.0);
}

/// The share of cells that are of their cluster's commonest type.
inline double purity(Labels types, Labels clusters) {
    const detail::Contingency table(types, clusters);
    std::map<std::uint32_t, double> commonest;
    for (const auto& [labels, size] : table.joint) commonest[labels.second] = std::max(commonest[labels.second], size);
    double sum = 0;
    for (const auto& [cluster, size] : commonest) sum += size;
    return sum / table.n;
}

}  // namespace limpid::metrics
