#pragma once

// Leiden's communities of high modularity (Traag, Waltman and van Eck 2019). Unlike Louvain it merges only the
// well-knit parts of each community into nodes, so a community can still lose a part, and is always connected.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <limpid/cluster/detail/knit_parts.hpp>
#include <limpid/cluster/detail/modularity.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid {

/// Options of `leiden`.
struct LeidenOptions {
    double resolution = 1;       ///< as in scanpy: higher gives more, smaller communities
    std::size_t iterations = 2;  ///< each starts from the one before; a third gains little
    std::uint64_t seed = default_seed;
};

namespace detail {

/// One iteration, from the communities in `labels`. It ends when no two nodes of a community belong together, so each
/// community is one of the last graph's nodes, which were grown along edges. Each graph is let go once it is merged,
/// since the first few have nearly all the edges.
inline Partition leiden_from(std::shared_ptr<const Graph> graph, std::vector<std::uint32_t> labels, double resolution,
                             Random& random) {
    const Partition moved = move_nodes(*graph, std::move(labels), resolution, random, Moves::also_alone);
    Partition parts = knit_parts(*graph, moved, resolution, random);
    if (parts.count == graph->n_nodes()) return parts;

    std::vector<std::uint32_t> labels_of_parts(parts.count);
    for (std::size_t node = 0; node < graph->n_nodes(); ++node) {
        labels_of_parts[parts.labels[node]] = moved.labels[node];
    }
    graph = std::make_shared<const Graph>(merge_nodes(*graph, parts));
    const Partition coarse = leiden_from(std::move(graph), std::move(labels_of_parts), resolution, random);
    return numbered_by_size(take(coarse.labels, parts.labels));
}

/// `get_graph()` gives a share in the graph of so many nodes. It is called for each iteration, so it may make it anew.
template <class GetGraph>
Partition leiden_of(std::size_t n_nodes, const GetGraph& get_graph, const LeidenOptions& options) {
    require(options.resolution >= 0, "the resolution cannot be negative");
    Random random(options.seed, n_nodes);
    Partition found{indices_below(n_nodes), n_nodes};
    for (std::size_t iteration = 0; iteration < options.iterations; ++iteration) {
        found = leiden_from(get_graph(), std::move(found.labels), options.resolution, random);
    }
    return found;
}

}  // namespace detail

/// Connected communities of high modularity, the largest first.
inline Partition leiden(const Graph& graph, const LeidenOptions& options = {}) {
    const auto borrowed = [&] { return std::shared_ptr<const Graph>(std::shared_ptr<void>(), &graph); };
    return detail::leiden_of(graph.n_nodes(), borrowed, options);
}

}  // namespace limpid
