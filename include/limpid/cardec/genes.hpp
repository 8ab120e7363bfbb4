#pragma once

// Which genes each branch gets, and their scaled values in the training cells.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/preprocess/variable_genes.hpp>

namespace limpid::cardec {

struct TrainingCells {
    AnyCounts counts;
    std::vector<std::uint32_t> batch, panel;
    std::vector<double> size_factors;
    std::size_t n_batches = 1;

    std::size_t size() const { return batch.size(); }
};

struct GeneSets {
    std::vector<std::uint32_t> variable, other;  ///< ascending; together they are the modelled genes
};

/// Only a gene that every panel measures can be variable.
inline GeneSets choose_genes(const TrainingCells& cells, const std::vector<std::uint8_t>& shared, const Design& design,
                             const Options& options) {
    constexpr std::size_t full_vote = 100, most_voters = 64;
    const auto seen = cells_per_gene(cells.counts);
    const std::size_t least = std::max<std::size_t>(std::min(options.least_cells, cells.size() / 5), 1);
    std::vector<std::uint32_t> modelled, candidates;
    for (std::uint32_t g = 0; g < seen.size(); ++g) {
        const bool measured = design.measured.empty() || std::any_of(design.measured.begin(), design.measured.end(),
                                                                     [&](const auto& row) { return row[g] != 0; });
        if (seen[g] < least || !measured) continue;
        modelled.push_back(g);
        if (shared[g] != 0) candidates.push_back(g);
    }
    detail::require(!candidates.empty(), "no gene that every input has is seen in ", least, " of the ", cells.size(),
                    " cells that are deep enough to train on");
    GeneSets sets{candidates};
    if (!options.naive && candidates.size() > options.variable_genes) {
        // The dispersions of a small batch are noise, so such batches vote together.
        const auto sizes = detail::label_sizes(cells.batch, cells.n_batches);
        std::vector<std::uint32_t> voter_of(cells.n_batches), voters;
        for (std::uint32_t b = 0, next = 0; b < cells.n_batches; ++b) {
            voter_of[b] = options.scale_within_batches ? b : sizes[b] < full_vote ? 0 : 1 + next++ % most_voters;
        }
        for (const auto b : cells.batch) voters.push_back(voter_of[b]);
        std::vector<double> scales;
        for (const double factor : cells.size_factors) scales.push_back(1 / factor);
        GeneMoments moments =
            gene_moments(cells.counts, voters, [&](std::size_t cell, double count) { return count * scales[cell]; });
        for (Matrix<double>* part : {&moments.means, &moments.variances}) {
            auto kept = uninitialised<double>(n_rows(*part), candidates.size());
            for (std::size_t i = 0; i < kept.size(); ++i)
                kept.data()[i] = view(*part)[i / candidates.size()][candidates[i % candidates.size()]];
            *part = std::move(kept);
        }
        sets.variable = variable_genes(moments, {.count = options.variable_genes,
                                                 .cells_for_full_vote = options.scale_within_batches ? 0 : full_vote});
        for (auto& g : sets.variable) g = candidates[g];
    }
    std::set_difference(modelled.begin(), modelled.end(), sets.variable.begin(), sets.variable.end(),
                        std::back_inserter(sets.other));
    return sets;
}

/// Scales log-normalised values in place, over all cells or within batches.
template <class T>
GeneScaling<T> scale_branch(Csr<T>& values, const TrainingCells& cells, const Options& options) {
    std::vector<std::uint32_t> batch = options.scale_within_batches ? cells.batch : std::vector<std::uint32_t>();
    GeneMoments moments = gene_moments(values, batch, [](std::size_t, T y) { return y; });
    for (std::size_t b = 0; b < moments.cells.size();
         ++b) {  // a gene of a few stray counts should not weigh as a marker does
        const auto variances = view(moments.variances).row(b);
        const double floor = options.variance_floor * detail::sum_of(variances.data(), variances.size()) /
                             std::max<double>(variances.size(), 1);
        for (double& variance : variances) variance += floor;
    }
    for (Matrix<double>* part : {&moments.means, &moments.variances})
        detail::add_rows(*part, batch.empty() ? 1 : cells.n_batches);
    auto scaling = gene_scaling<T>(moments, options.clip > 0 ? options.clip : INFINITY);
    for_cells(values, [&](std::size_t cell, const auto& genes, const auto&) {
        scaling.apply(cells.batch[cell], genes, values.values.data() + values.offsets[cell]);
    });
    return scaling;
}

}  // namespace limpid::cardec
