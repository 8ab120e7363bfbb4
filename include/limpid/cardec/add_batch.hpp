#pragma once

// A batch that the model was not fitted on needs only offsets and factors of its own. The states and the networks stay
// as they are.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/calibrate_batch.hpp>
#include <limpid/cardec/detail/projector.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/correct/new_batch.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec {

namespace detail {

/// Copies a matrix of one row to row `number` of another, which grows if it must.
template <class T>
void set_row(Matrix<T>& matrix, std::size_t number, const Matrix<T>& row) {
    grow_to_rows(matrix, number + 1);
    copy<T>(row, view(matrix).row_range(number, number + 1));
}

/// Gives a model that scales within batches the scaling of one more.
template <class T>
void scale_new_batch(Model<T>& model, const AnyCounts& cells, std::size_t batch,
                     std::span<const std::uint8_t> measured) {
    const SizeFactor size_factor(model, {.measured = {measured}});
    std::vector<double> factors(cells.n_cells());
    for_cells(cells, [&](std::size_t i, const auto& genes, const auto& values) {
        factors[i] = size_factor({genes.data(), values.data(), genes.size()});
    });
    for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
        Csr<T> values = log_normalise<T>(cells, factors, model.genes[branch]);
        const GeneScaling<T> own = scale_genes(values, {}, ceiling_of(model.scaling.clip));
        GeneScaling<T>& all = model.scaling.of_branch[branch];
        set_row(all.factor, batch, own.factor);
        set_row(all.ceiling, batch, own.ceiling);
        set_row(all.centre, batch, own.centre);
    }
}

}  // namespace detail

/// Fits the offsets of batch number `batch`, an old one or the next, to (a sample of) its cells. `measured` is as for
/// `embed`. Returns false if none of them is like the model's cells, in which case they are left uncorrected.
template <class T>
bool add_batch(Model<T>& model, const AnyCounts& counts, std::size_t batch, std::span<const std::uint8_t> measured = {},
               std::uint64_t seed = default_seed) {
    constexpr std::size_t most_cells = 5000;  // trades time against the noise in a small state's offset
    detail::require(detail::has_genes_of(model, counts, measured) && counts.n_cells() > 0,
                    "a new batch needs cells, with the model's ", model.n_genes(), " genes");
    detail::require(batch <= model.n_batches() && batch < most_batches,
                    "a new batch takes the next number, and there may be at most ", most_batches);

    const detail::SerialBlas serial;
    const AnyCounts cells = select_cells(detail::checked(counts), Random(seed).sample(counts.n_cells(), most_cells));
    Matrix<T>& boosts = model.scaling.of_branch[hvg].boost;
    if (batch < n_rows(boosts)) fill(view(boosts).row_range(batch, batch + 1), 1);  // they were another's
    if (model.scaling.within_batches) detail::scale_new_batch(model, cells, batch, measured);
    const std::vector<std::uint32_t> labels(cells.n_cells(), static_cast<std::uint32_t>(batch));
    const detail::Projected<T> projected = detail::Projector<T>(model, {.measured = {measured}}).all(cells, labels);
    bool joined = true;
    if (model.scaling.within_batches) {
        correct::centre_new_batch<T>(model.correction, batch, projected.values);
    } else {
        joined = correct::fit_new_batch<T>(model.correction, batch, projected.values,
                                           detail::median(projected.size_factors));
    }
    detail::calibrate_batch(model, cells, batch, measured);
    return joined;
}

}  // namespace limpid::cardec
