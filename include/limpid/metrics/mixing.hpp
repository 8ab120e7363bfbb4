#pragma once

// Whether an embedding brings the batches of each cell type together, and keeps the types apart while doing so.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include <limpid/core/random.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/metrics/batch_cv.hpp>

namespace limpid::metrics {

struct MixingOptions {
    std::size_t neighbours = 30;
    std::size_t most_cells = 20'000;  ///< of a type; a larger type is sampled, since the search is quadratic
    std::uint64_t seed = default_seed;
};

struct TransferOptions {
    std::size_t neighbours = 15;
    std::size_t most_cells = 50'000;  ///< in all; a larger study is sampled
    std::uint64_t seed = default_seed;
};

namespace detail {

using Cells = std::vector<std::uint32_t>;

inline std::map<std::uint32_t, Cells> members_by_label(Labels labels) {
    std::map<std::uint32_t, Cells> members;
    for (std::uint32_t cell = 0; cell < labels.size(); ++cell) members[labels[cell]].push_back(cell);
    return members;
}

/// How often each label occurs among the chosen cells.
inline std::map<std::uint32_t, double> tally(Labels labels, Labels cells) {
    std::map<std::uint32_t, double> sizes;
    for (const auto cell : cells) ++sizes[labels[cell]];
    return sizes;
}

inline Cells picked(Labels values, Labels places) {
    Cells result;
    for (const auto place : places) result.push_back(values[place]);
    return result;
}

}  // namespace detail

/// The entropy of the batches among a cell's nearest cells of its own type, over that of the whole type, averaged over
/// cells: near 1 when batches are mixed, 0 when they lie apart. NaN if no type of some size is in two batches.
template <class T>
double mixing(In<T> points, Labels types, Labels batches, const MixingOptions& options = {}) {
    detail::require(types.size() == points.rows && batches.size() == points.rows, "each of the ", points.rows,
                    " cells needs a type and a batch");
    detail::require(options.neighbours > 0 && options.most_cells > options.neighbours,
                    "mixing needs cells and neighbours");
    double sum = 0, weight = 0;
    for (const auto& [type, all] : detail::members_by_label(types)) {
        const auto size = static_cast<double>(all.size());
        const double whole = detail::entropy(detail::tally(batches, all), size);
        if (all.size() <= 2 * options.neighbours || whole <= 0) continue;
        const auto cells = detail::picked(all, Random(options.seed, type).sample(all.size(), options.most_cells));
        const auto near = nearest_neighbours<T>(take_rows<T>(points, cells), options.neighbours).indices;
        const auto batch_of = detail::picked(batches, cells);
        const double local = detail::sum_blocks(cells.size(), 256, [&](std::size_t first, std::size_t last) {
            double part = 0;
            for (std::size_t i = first; i < last; ++i)
                part += detail::entropy(detail::tally(batch_of, view(near).row(i)), options.neighbours);
            return part;
        });
        sum += size * local / static_cast<double>(cells.size()) / whole;
        weight += size;
    }
    return weight > 0 ? sum / weight : std::nan("");
}

/// How often a cell's nearest cells in the other batches vote for its own type, averaged over types so that rare ones
/// count as much as common ones. NaN if no type is in two batches.
template <class T>
double label_transfer(In<T> points, Labels types, Labels batches, const TransferOptions& options = {}) {
    detail::require(types.size() == points.rows && batches.size() == points.rows, "each of the ", points.rows,
                    " cells needs a type and a batch");
    detail::require(options.neighbours > 0, "label transfer needs at least one neighbour");
    const auto cells = Random(options.seed).sample(points.rows, options.most_cells);
    std::map<std::uint32_t, double> asked, right;
    for (const auto& [batch, size] : detail::tally(batches, cells)) {
        detail::Cells others, queries;
        for (const auto cell : cells) (batches[cell] == batch ? queries : others).push_back(cell);
        auto known = detail::tally(types, others);
        std::erase_if(queries, [&](std::uint32_t cell) { return known[types[cell]] < fewest_cells; });
        const auto near =
            nearest_neighbours<T>(take_rows<T>(points, others), take_rows<T>(points, queries), options.neighbours);
        const auto type_of = detail::picked(types, others);
        for (std::size_t i = 0; i < queries.size(); ++i) {
            const auto votes = detail::tally(type_of, view(near.indices).row(i));
            const auto winner = std::max_element(votes.begin(), votes.end(),
                                                 [](const auto& a, const auto& b) { return a.second < b.second; });
            asked[types[queries[i]]] += 1;
            right[types[queries[i]]] += winner->first == types[queries[i]];
        }
    }
    double sum = 0;
    for (const auto& [type, size] : asked) sum += right[type] / size;
    return asked.empty() ? std::nan("") : sum / static_cast<double>(asked.size());
}

}  // namespace limpid::metrics
