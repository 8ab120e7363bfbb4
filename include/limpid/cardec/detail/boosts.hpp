#pragma once

// A protocol captures each gene at its own rate. That scales how the gene varies within a state too, which no offset
// can undo, so each batch's counts of the HVGs are first multiplied by a boost that evens the rates out.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/cardec/detail/pseudobulks.hpp>
#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>

namespace limpid::cardec::detail {

/// Each cell in the state of its largest membership. `members` is cells x pairs.
template <class T>
Partition likeliest_states(const Csr<T>& members, std::size_t n_batches) {
    const std::size_t states = members.n_genes() / n_batches;
    std::vector<std::uint32_t> labels(members.n_cells());
    for (std::size_t i = 0; i < labels.size(); ++i) {
        const auto shares = members.counts(i);
        labels[i] = members.genes(i)[std::ranges::max_element(shares) - shares.begin()] % states;
    }
    return numbered_by_size(std::move(labels));
}

/// Batches x `genes`: 1 where all of a batch's cells measured the gene, and otherwise 0.
template <class T>
Matrix<T> measured_by_batch(const TrainingCells& cells, const std::vector<std::uint32_t>& genes) {
    const Panels panels = cells.panels();
    auto flags = uninitialised<T>(cells.n_batches, genes.size());
    flags.fill(1);
    std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
    for (std::size_t i = 0; i < cells.size(); ++i) seen.emplace(cells.batch[i], panels.panel_of(i));
    for (const auto& [batch, panel] : seen) {
        for (std::size_t j = 0; j < genes.size(); ++j) flags(batch, j) *= is_measured(panels.measured[panel], genes[j]);
    }
    return flags;
}

/// Batches x `genes`, from the cells' states and the `trust` in each batch, as the correction has them so far.
template <class T>
Matrix<T> boosts_of(const TrainingCells& cells, const std::vector<std::uint32_t>& genes, const Csr<T>& members,
                    const std::vector<double>& trust) {
    constexpr double most_boost = 8;  // beyond that a gene is off in the batch, and its few counts are strays
    const std::vector<std::uint32_t> columns = columns_of(genes, cells.counts.n_genes());
    const CountData<T> data{
        .counts = cells.counts, .columns = columns, .size_factors = cells.size_factors, .groups = cells.batch};
    const Totals<T> totals =
        group_totals(data, likeliest_states(members, cells.n_batches), measured_by_batch<T>(cells, genes));
    Matrix<T> boosts = shrunk_factor(totals.observed, totals.expected);
    for (std::size_t b = 0; b < cells.n_batches; ++b) {
        for (T& x : view(boosts).row(b)) x = static_cast<T>(std::min(std::pow(x, -trust[b]), most_boost));
    }
    return boosts;
}

}  // namespace limpid::cardec::detail
