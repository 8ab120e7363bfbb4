#pragma once

// Which cells are dying or debris, judged against like cells of the same sample. docs/quality.md describes the method,
// and `assess` is its outline.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>
#include <limpid/quality/detail/judge.hpp>
#include <limpid/quality/detail/measures.hpp>
#include <limpid/quality/detail/types.hpp>
#include <limpid/quality/mitochondrial.hpp>
#include <limpid/quality/results.hpp>

namespace limpid::quality {

/// What the caller knows of the cells and genes. Each list may be left empty.
struct Known {
    std::vector<std::uint32_t> groups = {};        ///< each cell's type or cluster, from 0; by default all are alike
    std::vector<std::uint8_t> mitochondrial = {};  ///< of each gene, as from `mitochondrial_genes`
};

namespace detail {

/// With both lists filled in.
inline Known completed(Known known, std::size_t n_cells, std::size_t n_genes) {
    require(known.groups.empty() || known.groups.size() == n_cells, "there must be one group for each cell");
    require(known.mitochondrial.empty() || known.mitochondrial.size() == n_genes,
            "there must be one mitochondrial flag for each gene");
    require(all_below(known.groups, no_label), "every cell must have a group");
    known.groups.resize(n_cells);
    known.mitochondrial.resize(n_genes);
    return known;
}

/// The types that set standards. It takes outsized cells out of the `measured` sums.
template <SparseCounts Counts>
std::vector<Group> find_types(const Counts& counts, Measured& measured, const Known& known) {
    std::vector<Group> groups = groups_by_health(measured, known.groups);
    const std::vector<std::uint32_t> outsized = outsized_cells(groups, measured, known.groups);
    visit_chosen(counts, outsized, [&](std::size_t i, const auto& genes, const auto& values) {
        measured.leave_out(known.groups[outsized[i]], genes, values);
    });
    return intact_types(std::move(groups), measured);
}

template <SparseCounts Counts>
std::vector<Verdict> verdicts_on(const Counts& counts, Measured& measured, const Known& known) {
    const std::vector<Measures>& cells = measured.cells;
    std::vector<Group> types = find_types(counts, measured, known);
    std::vector<Verdict> verdicts(cells.size(), types.empty() ? Verdict::few_counts : Verdict::pass);
    if (types.empty()) return verdicts;

    const Judge judge(std::move(types), known.mitochondrial);
    const auto doubtful = indices_where(cells.size(), [&](std::size_t i) { return !judge.passes_anywhere(cells[i]); });
    for_blocks(doubtful.size(), cells_per_block(doubtful.size()), [&](std::size_t first, std::size_t last) {
        const auto own = std::span(doubtful).subspan(first, last - first);
        CellReader<float> read;
        visit_chosen(counts, own, [&](std::size_t i, const auto& genes, const auto& values) {
            verdicts[own[i]] = judge(read(genes, values), cells[own[i]], known.groups[own[i]]);
        });
    });
    return verdicts;
}

}  // namespace detail

/// Measures and judges the cells of one library. Give their counts before cleaning, which removes part of the evidence.
template <SparseCounts Counts>
Results assess(const Counts& counts, const Known& given = {}) {
    const Known known = detail::completed(given, counts.n_cells(), counts.n_genes());
    detail::Measured measured = detail::measure(counts, known.groups, known.mitochondrial);
    const bool share_is_known = std::ranges::any_of(known.mitochondrial, std::identity());
    Results results{.verdicts = detail::verdicts_on(counts, measured, known)};
    for (const detail::Measures& cell : measured.cells) {
        results.n_genes.push_back(cell.genes);
        results.mitochondrial_share.push_back(share_is_known && cell.total() > 0 ? cell.share() : NAN);
    }
    return results;
}

}  // namespace limpid::quality
