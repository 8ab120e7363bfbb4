#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/sparse_product.hpp>

namespace limpid {

/// A symmetric matrix of edge weights: `genes(i)` are node i's neighbours and `counts(i)` the weights.
using Graph = Csr<float>;

enum class EdgeWeights {
    equal,
    shared_neighbours,  ///< the Jaccard index of the two neighbourhoods, which weakens stray edges between groups
};

/// Joins two points when either is among the other's nearest neighbours (points x k).
inline Graph neighbour_graph(View<const std::uint32_t> neighbours, EdgeWeights weights = EdgeWeights::equal) {
    const std::size_t n = neighbours.rows, k = neighbours.cols;
    Graph outgoing{.width = n, .offsets = std::vector<std::uint64_t>(n + 1, k)};
    outgoing.offsets[0] = 0;
    outgoing.allocate_from_lengths();
    detail::for_blocks(n, 1024, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            std::uint32_t* row = outgoing.indices.data() + i * k;
            std::sort(row, std::copy_n(neighbours[i], k, row));
            detail::require(k == 0 || row[k - 1] < n, "point ", i, " has a neighbour that does not exist");
            std::fill_n(outgoing.values.data() + i * k, k, 1.F);
        }
    });
    const Graph incoming = transposed(outgoing);
    const auto jaccard = [&](std::uint32_t a, std::uint32_t b) {  // each point counts as its own neighbour
        std::uint32_t shared = 0;
        for (const auto x : outgoing.genes(a)) {
            for (const auto y : outgoing.genes(b)) shared += x == y;
            shared += x == b;
        }
        for (const auto y : outgoing.genes(b)) shared += y == a;
        return static_cast<float>(shared) / static_cast<float>(2 * (k + 1) - shared);
    };
    return detail::transform_cells(outgoing, n, [&](Graph& out, std::size_t i, const auto& targets, const auto&) {
        const auto sources = incoming.genes(i);
        std::set_union(targets.begin(), targets.end(), sources.begin(), sources.end(), std::back_inserter(out.indices));
        for (std::size_t j = out.values.size(); j < out.indices.size(); ++j) {
            out.values.push_back(
                weights == EdgeWeights::equal ? 1 : jaccard(static_cast<std::uint32_t>(i), out.indices[j]));
        }
        out.end_cell();
    });
}

}  // namespace limpid
