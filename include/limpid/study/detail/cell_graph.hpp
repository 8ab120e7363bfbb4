#pragma once

// The one neighbour graph of a result's cells, and the fields in which scanpy keeps such a graph.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cluster/subclusters.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/column.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/graph/lazy_graph.hpp>

namespace limpid::study::detail {

/// Subcluster j of cluster k is called "k_j". With a dot, a reader of CSV would take 3.1 and 3.10 for one number.
inline io::Column subcluster_column(In<float> points, const LazyGraph& graph, std::span<const std::uint32_t> clusters,
                                    std::uint64_t seed) {
    const Subclusters found = subclusters<float>(points, graph, clusters, seed);
    io::Strings names;
    for (std::size_t s = 0; s < found.parents.size(); ++s) {
        const std::size_t first = std::ranges::lower_bound(found.parents, found.parents[s]) - found.parents.begin();
        names.push_back(fmt::format("{}_{}", found.parents[s], s - first));
    }
    return io::categorical("subcluster", std::move(names), found.partition.labels);
}

/// scanpy counts a cell among its own neighbours.
inline void store(const LazyGraph& graph, std::uint64_t seed, io::Extras& extras) {
    extras.obsp["connectivities"] = graph.weights();
    extras.obsp["distances"] = graph.distances();
    const io::Json parameters = {{"n_neighbors", graph.n_neighbours() + 1},
                                 {"method", "umap"},
                                 {"metric", "euclidean"},
                                 {"random_state", static_cast<std::uint32_t>(seed)},
                                 {"use_rep", "X_cardec"}};
    extras.uns["neighbors"] = {
        {"connectivities_key", "connectivities"}, {"distances_key", "distances"}, {"params", parameters}};
}

}  // namespace limpid::study::detail
