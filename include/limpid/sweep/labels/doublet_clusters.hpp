#pragma once

// Doublets of two common types may form a cluster, whose cells then fit it well and show no guest. Such a cluster is
// small, about as deep as the two types together, and a blend of them with no genes of its own.
//
// The thresholds are tuned. Looser ones dissolve more clusters of doublets, and more true types in between two others.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/sweep/labels/cell_mixture.hpp>
#include <limpid/sweep/labels/classifier.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// Two types whose doublets a cluster may be.
struct Parents {
    std::size_t first;
    std::size_t second;
};

/// Whether the cluster is small enough, and its cells deep enough.
inline bool has_size_of_doublets(const TypeTotals& totals, std::size_t cluster, const Parents& parents) {
    constexpr double most_share = 0.5;    // of the smaller parent's cells
    constexpr double spare_cells = 20;    // beyond that, since the parent may be one part of a split type
    constexpr double least_depth = 0.65;  // of the parents' sum, where a single cell would have about half
    const double smaller_parent = std::min(totals.cells[parents.first], totals.cells[parents.second]);
    const double most_cells = most_share * smaller_parent + spare_cells;
    const double both_depths = totals.depth(parents.first) + totals.depth(parents.second);
    return totals.cells[cluster] <= most_cells && totals.depth(cluster) >= least_depth * both_depths;
}

/// The two distinct types that the cluster lies most nearly between.
template <class T>
std::optional<Parents> likeliest_parents(const TypeTotals& totals, const Classifier<T>& classifier,
                                         std::size_t cluster) {
    constexpr double longest_detour = 1.25;  // the distances to both over that between them; a blend's is at most 1
    std::optional<Parents> best;
    double shortest = longest_detour;
    for (std::size_t k = 0; k < totals.n_types(); ++k) {
        for (std::size_t l = 0; l < k; ++l) {
            if (k == cluster || l == cluster || !classifier.distinct(k, l)) continue;
            if (!has_size_of_doublets(totals, cluster, {k, l})) continue;
            const double by_cluster = classifier.distance(cluster, k) + classifier.distance(cluster, l);
            const double detour = by_cluster / classifier.distance(k, l);
            if (detour < shortest) {
                best = Parents{k, l};
                shortest = detour;
            }
        }
    }
    return best;
}

/// Whether the cluster's counts are a blend of the two profiles, with a good part of each.
template <class T>
bool is_blend_of(const TypeTotals& totals, std::size_t cluster, const T* first, const T* second) {
    constexpr double least_weight = 0.2;        // of each parent
    constexpr double most_ratio = 3;            // a gene with more than this times the blend's count,
    constexpr double slack = 10;                // and this many molecules besides, is the cluster's own
    constexpr double most_unexplained = 0.015;  // the share of its molecules in such genes
    const auto observed = view(totals.observed).row(cluster);
    const std::vector<T> counts(observed.begin(), observed.end());
    const double molecules = totals.molecules[cluster];
    const BlendWeights weights = fit_blend<T>(counts, molecules, {first, second, second}, {0.5, 0.5, 0}).weights;
    double unexplained = 0;
    for (std::size_t g = 0; g < counts.size(); ++g) {
        const double expected = molecules * (weights[0] * first[g] + weights[1] * second[g]);
        if (counts[g] > most_ratio * expected + slack) unexplained += counts[g] - expected;
    }
    return std::min(weights[0], weights[1]) > least_weight && unexplained < most_unexplained * molecules;
}

template <class T>
bool is_doublet_cluster(const TypeTotals& totals, const Classifier<T>& classifier, std::size_t cluster) {
    const std::optional<Parents> parents = likeliest_parents(totals, classifier, cluster);
    const View<const T> profiles = classifier.profiles();
    return parents && is_blend_of(totals, cluster, profiles[parents->first], profiles[parents->second]);
}

}  // namespace limpid::sweep::detail
