#pragma once

// A protocol captures each gene at its own rate. That scales how the gene varies within a state too, which no offset
// can undo, so each batch's counts of the HVGs are first multiplied by a boost that evens the rates out.
// A model keeps the boosted rates of its states, and a new batch is raised to those.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/cardec/detail/pseudobulks.hpp>
#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>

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
    return {std::move(labels), states};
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

/// Of a gene whose capture in a batch is `factor` times the usual one, as far as the `trust` in the batch goes.
template <class T>
T boost_for(T factor, double trust = 1) {
    constexpr double most_boost = 8;  // beyond that a gene is off in the batch, and its few counts are strays
    return static_cast<T>(std::min(std::pow(factor, -trust), most_boost));
}

/// How far from 1 a batch's `factors` can lie by technique, which the genes with more than the mean `expected` count
/// show. Where those agree with the other batches', a few that do not are the markers of a type that was matched to its
/// neighbour.
template <class T>
T widest_factor(std::span<const T> factors, std::span<const T> expected) {
    constexpr double medians = 5;  // of the absolute logarithms; over three standard deviations of a normal
    const T plenty = std::min(static_cast<T>(sum_of(expected.data(), expected.size()) / expected.size()),
                              std::ranges::max(expected));
    std::vector<double> departures;
    for (std::size_t j = 0; j < factors.size(); ++j) {
        if (expected[j] >= plenty) departures.push_back(std::abs(std::log(factors[j])));
    }
    return static_cast<T>(std::exp(medians * median(departures)));
}

/// It borrows the `cells` and the `columns`.
template <class T>
CountData<T> counts_by_batch(const TrainingCells& cells, std::span<const std::uint32_t> columns) {
    return {.counts = cells.counts, .columns = columns, .size_factors = cells.size_factors, .groups = cells.batch};
}

/// Batches x `genes`, from the cells' states and the `trust` in each batch, as the correction has them so far.
template <class T>
Matrix<T> boosts_of(const TrainingCells& cells, const std::vector<std::uint32_t>& genes, const Csr<T>& members,
                    const std::vector<double>& trust) {
    const std::vector<std::uint32_t> columns = columns_of(genes, cells.counts.n_genes());
    const Partition states = numbered_by_size(likeliest_states(members, cells.n_batches).labels);
    const Totals<T> totals =
        group_totals(counts_by_batch<T>(cells, columns), states, measured_by_batch<T>(cells, genes));
    Matrix<T> boosts = shrunk_factor(totals.observed, totals.expected);
    for (std::size_t b = 0; b < cells.n_batches; ++b) {
        const T widest = widest_factor<T>(view(boosts).row(b), view(totals.expected).row(b));
        for (T& x : view(boosts).row(b)) x = boost_for(std::clamp(x, 1 / widest, widest), trust[b]);
    }
    return boosts;
}

/// States x `genes`: the boosted counts of a cell whose size factor is 1. `boosts` may be empty.
template <class T>
Matrix<T> state_rates_of(const TrainingCells& cells, const std::vector<std::uint32_t>& genes, const Csr<T>& members,
                         const Matrix<T>& boosts) {
    const std::vector<std::uint32_t> columns = columns_of(genes, cells.counts.n_genes());
    Matrix<T> factors = measured_by_batch<T>(cells, genes);
    if (boosts.size() > 0) factors /= boosts;
    const Partition states = likeliest_states(members, cells.n_batches);
    Matrix<T> rates = pseudobulk_log_rates(counts_by_batch<T>(cells, columns), states, factors);
    exp_each(rates.data(), rates.size());
    return rates;
}

/// One row: the boosts that raise the cells of one batch, whose groups are all 0, to the `rates` of their `states`. No
/// gene is lowered: an excess may be added to it, by ambient RNA or a type that the model has not seen, and the offsets
/// take that out without flattening the gene.
template <class T>
Matrix<T> boosts_towards(const Matrix<T>& rates, const CountData<T>& cells, const Partition& states) {
    const Matrix<T> observed = pseudobulk_counts(cells, n_cols(rates), states);
    const Matrix<T> expected = rates * transposed<T>(exposures(cells, 1, states));
    const Matrix<T> votes = vote_weights<T>(observed + expected);
    Matrix<T> boosts = shrunk_factor(column_sums<T>(observed * votes), column_sums<T>(expected * votes));
    for (T& x : boosts) x = std::max<T>(boost_for(x), 1);
    return boosts;
}

}  // namespace limpid::cardec::detail
