#pragma once

// What every droplet is compared with: the cells of the sketch, and pairs that are made by adding two of them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/drawn_molecules.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/doublets/detail/space.hpp>

namespace limpid::doublets::detail {

/// The cells of the sketch whose molecules a droplet holds. One of them is both its own parents, and a cell outside
/// the sketch has none.
struct Parents {
    std::uint32_t first = no_label;
    std::uint32_t second = no_label;

    bool include(std::uint32_t cell) const { return first == cell || second == cell; }
    bool overlap(const Parents& other) const { return include(other.first) || include(other.second); }
};

/// In how many pairs each of n cells is.
inline std::size_t pairs_per_cell(std::size_t n) {
    constexpr std::size_t wanted_pairs = 3000;  // enough to show the kinds of pair of a dozen types
    constexpr std::size_t most = 6;             // further ones would only repeat a small sample's noise
    return std::min(ceil_div(2 * wanted_pairs, n), most);
}

/// The cells, and after them the made pairs.
struct Reference {
    std::size_t n_cells = 0;
    std::vector<Parents> parents;
    Matrix<float> rows;  ///< each one's point and sizes; see Droplet

    std::size_t size() const { return parents.size(); }
    bool is_made(std::size_t item) const { return item >= n_cells; }
    /// The most that share a parent with any one, itself among them.
    std::size_t most_relatives() const { return 2 * pairs_per_cell(n_cells) + 1; }
};

/// The points in rows that a Droplet wrote.
inline View<const float> points_of(In<float> rows) { return rows.col_range(0, rows.cols - n_sizes); }

/// Their sizes.
inline View<const float> sizes_of(In<float> rows) { return rows.col_range(rows.cols - n_sizes, rows.cols); }

/// Each of n cells alone, and then all of them paired off at random, as often as `pairs_per_cell` says.
inline std::vector<Parents> draw_parents(std::size_t n, Random random) {
    std::vector<Parents> parents;
    for (std::uint32_t cell = 0; cell < n; ++cell) parents.push_back({cell, cell});
    for (std::size_t round = 0; round < pairs_per_cell(n); ++round) {
        const std::vector<std::uint32_t> order = random.permutation(n);
        for (std::size_t i = 0; i + 1 < n; i += 2) parents.push_back({order[i], order[i + 1]});
    }
    return parents;
}

/// Two cells in one droplet compete for its reagents and reads, and yield anything from one cell's molecules to two. A
/// pair keeps a share of its own that is drawn evenly. What is left of a fractional count is scaled.
inline void thin_as_a_doublet(Droplet& pair, Random random) {
    constexpr double least_yield = 0.55;  // a little over one cell; a lower one makes large cells suspect
    const double yield = least_yield + (1 - least_yield) * random.uniform();
    for (float& count : pair.counts()) {
        if (count == 0) continue;
        const double fraction = count - std::floor(count);
        count = drawn_molecules(count, yield, random) + static_cast<float>(yield * fraction);
    }
}

/// The cells are in memory. No pair's counts are kept.
template <SparseCounts Counts>
Reference make_reference(const Counts& cells, const Space& space, std::uint64_t seed) {
    constexpr std::size_t droplets_per_task = 64;  // enough to repay a Droplet's memory
    const std::size_t n = cells.n_cells();
    Reference reference{.n_cells = n, .parents = draw_parents(n, Random(seed, n)), .rows = {}};
    reference.rows = uninitialised<float>(reference.size(), space.n_components() + n_sizes);
    for_blocks(reference.size(), droplets_per_task, [&](std::size_t first, std::size_t last) {
        Droplet droplet(space);
        const auto add_cell = [&](std::size_t cell) {
            const auto block = cells.block(cell, cell + 1);
            droplet.add_cell(block.genes(0), block.counts(0));
        };
        for (std::size_t item = first; item < last; ++item) {
            add_cell(reference.parents[item].first);
            if (reference.is_made(item)) {
                add_cell(reference.parents[item].second);
                thin_as_a_doublet(droplet, Random(seed, n, item));
            }
            droplet.empty_into(view(reference.rows).row(item));
        }
    });
    return reference;
}

}  // namespace limpid::doublets::detail
