#pragma once

// What a model remembers of the cells that it saw: the summed counts of each cluster, and of finer sets of like cells.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <limpid/cardec/model.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/kmeans.hpp>

namespace limpid::cardec::detail {

/// Up to `count` sets of cells that lie near each other, and at least one.
template <class T>
Partition near_sets(In<T> embedding, std::size_t count, std::uint64_t seed) {
    constexpr std::size_t iterations = 10;  // the sets need only be of like cells, and not the best
    const std::size_t k = std::clamp<std::size_t>(count, 1, embedding.rows);
    return numbered_by_size(kmeans<T>(embedding, k, {.iterations = iterations, .seed = seed}).labels);
}

/// What each cell's counts are multiplied by to be summed. Reads that are not counted by UMI repeat their molecules, so
/// a cell's median count is taken for one molecule. A cell far deeper than the rest would decide its set alone, and is
/// weighted down too.
inline std::vector<double> summing_weights(const AnyCounts& counts) {
    constexpr std::size_t enough_entries = 50;  // for a rough median
    std::vector<double> weights(counts.n_cells());
    std::vector<double> molecules(counts.n_cells());
    for_cells(counts, [&](std::size_t i, const auto&, const auto& values) {
        std::vector<float> some;
        for (std::size_t j = 0; j < values.size(); j += values.size() / enough_entries + 1) some.push_back(values[j]);
        weights[i] = some.empty() ? 1 : 1 / std::max(median(std::move(some)), 1.0);
        molecules[i] = weights[i] * sum_of(values.data(), values.size());
    });
    const double deepest = 2 * std::max(median(molecules), 1.0);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= deepest / std::max(molecules[i], deepest);
    return weights;
}

/// Sets x genes.
template <class T>
Matrix<T> summed_sets(const AnyCounts& counts, const Partition& sets, std::span<const double> weights) {
    const auto add = [&](T* sums, std::size_t cell, const auto& genes, const auto& values) {
        const auto weight = static_cast<T>(weights[cell]);
        for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += weight * values[j];
    };
    return sum_by_label<T>(counts, sets.labels, sets.count, counts.n_genes(), add);
}

/// The genes with the `most` highest of the scores that are above 0, ascending.
inline std::vector<std::uint32_t> highest_genes(const std::vector<double>& scores, std::size_t most) {
    auto genes = indices_where(scores.size(), [&](std::size_t g) { return scores[g] > 0; });
    std::ranges::stable_sort(genes, std::greater<>(), [&](std::uint32_t g) { return scores[g]; });
    genes.resize(std::min(genes.size(), most));
    std::ranges::sort(genes);
    return genes;
}

/// Of the training cells, given a model that lacks only them.
template <class T>
Profiles<T> profiles_of(const Model<T>& model, const AnyCounts& counts, In<T> embedding, std::uint64_t seed) {
    constexpr std::size_t cells_per_set = 40;  // fewer follow a gradient more closely, and are noisier
    constexpr std::size_t most_sets = 64;      // these two trade the model's size against detail
    constexpr std::size_t most_genes = 3000;
    const std::size_t n_sets = std::min(embedding.rows / cells_per_set, most_sets);
    const Partition partitions[] = {near_sets<T>(embedding.col_range(0, model.dimensions()), n_sets, seed),
                                    numbered_by_size(nn::hard_labels<T>(model.network.memberships(embedding)))};
    const std::vector<double> weights = summing_weights(counts);
    std::vector<std::vector<T>> sums;
    std::vector<double> highest_shares(model.n_genes());
    for (const Partition& sets : partitions) {
        const Matrix<T> summed = summed_sets<T>(counts, sets, weights);
        for (std::size_t k = 0; k < sets.count; ++k) {
            const auto& own = sums.emplace_back(view(summed).row(k).begin(), view(summed).row(k).end());
            const double total = sum_of(own.data(), own.size());
            for (std::size_t g = 0; g < own.size(); ++g) {
                if (model.gene_shares[g] > 0) highest_shares[g] = std::max(highest_shares[g], own[g] / total);
            }
        }
    }
    Profiles<T> profiles{.genes = highest_genes(highest_shares, most_genes)};
    profiles.counts = uninitialised<T>(sums.size(), profiles.genes.size());
    for (std::size_t k = 0; k < sums.size(); ++k) {
        std::ranges::copy(take(sums[k], profiles.genes), view(profiles.counts)[k]);
    }
    return profiles;
}

}  // namespace limpid::cardec::detail
