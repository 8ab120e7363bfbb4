#pragma once

// A batch that the model was not fitted on needs only offsets of its own. The states and the networks stay as they are.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/embed.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

namespace detail {

template <class T>
void scale_within_batch(Model<T>& model, const AnyCounts& cells, std::size_t batch,
                        std::span<const std::uint8_t> measured) {
    const Projector<T> projector(model, measured);
    std::vector<double> factors(cells.n_cells());
    for_cells(cells, [&](std::size_t i, const auto& genes, const auto& values) {
        check_cell(i, genes, values, model.n_genes());
        factors[i] = projector.size_factor(genes, values);
    });
    for (std::size_t b = 0; b < model.network.n_branches(); ++b) {
        Csr<T> values = log_normalise<T>(cells, factors, model.genes[b]);
        const GeneScaling<T> own = scale_genes(values, {}, model.clip > 0 ? model.clip : INFINITY);
        for (const auto part : {&GeneScaling<T>::factor, &GeneScaling<T>::ceiling, &GeneScaling<T>::centre}) {
            add_rows(model.scaling[b].*part, batch + 1);
            copy<T>(own.*part, view(model.scaling[b].*part).row_range(batch, batch + 1));
        }
    }
}

/// Gives every state of the batch one offset.
template <class T>
void set_shift(Model<T>& model, std::size_t batch, const T* shift) {
    const std::size_t states = model.finder.states.size();
    std::copy_n(shift, model.dimensions(), view(model.finder.shifts)[batch]);
    for (std::size_t pair = batch * states; pair < (batch + 1) * states; ++pair) {
        std::copy_n(shift, n_cols(model.offsets), view(model.offsets)[pair]);
        std::copy_n(shift, model.dimensions(), view(model.finder.offsets)[pair]);
    }
}

/// One round of the fit in offsets.hpp, with the states' means held fixed.
template <class T>
Likeness refit_offsets(Model<T>& model, In<T> projected, std::span<const std::uint32_t> batch) {
    const std::size_t states = model.finder.states.size(), width = projected.cols, dims = model.dimensions(),
                      first_pair = batch[0] * states;
    const Matrix<T> r = model.finder(projected.col_range(0, dims), batch);
    Matrix<T> residuals = multiply<T>(Product::atb, r, projected);
    std::vector<T> mass(states), shift(width);
    nn::sum_rows<T>(r, mass.data());
    Likeness likeness;
    double weight = shift_ridge;
    for (std::size_t k = 0; k < states; ++k) {
        T* residual = view(residuals)[k];
        const T* mean = view(model.state_means)[k];
        const auto shrink = static_cast<T>(model.ridge / (mass[k] + model.ridge));
        add_scaled(residual, -mass[k], model.centre.data(), width);
        likeness.along += dot(residual, mean, dims), likeness.matched += mass[k] * dot(mean, mean, dims);
        add_scaled(residual, -mass[k], mean, width);
        add_scaled(shift.data(), shrink, residual, width);
        weight += shrink * mass[k];
    }
    for (T& x : shift) x /= static_cast<T>(weight);
    for (std::size_t k = 0; k < states; ++k) add_scaled(view(residuals)[k], -mass[k], shift.data(), width);
    add_scaled(shift.data(), 1, model.centre.data(), width);
    set_shift(model, batch[0], shift.data());
    for (std::size_t k = 0; k < states; ++k) {
        add_scaled(view(model.offsets)[first_pair + k], static_cast<T>(1 / (mass[k] + model.ridge)), view(residuals)[k],
                   width);
        std::copy_n(view(model.offsets)[first_pair + k], dims, view(model.finder.offsets)[first_pair + k]);
    }
    return likeness;
}

}  // namespace detail

/// Fits the offsets of batch number `batch`, an old one or the next, to (a sample of) its cells. Returns false if none
/// of them is like the model's cells, in which case they are left uncorrected.
template <class T>
bool add_batch(Model<T>& model, const AnyCounts& counts, std::size_t batch, std::span<const std::uint8_t> measured = {},
               std::uint64_t seed = default_seed) {
    constexpr std::size_t most_cells = 5000;
    detail::require(counts.n_genes() == model.n_genes() && counts.n_cells() > 0 &&
                        (measured.empty() || measured.size() == model.n_genes()),
                    "a new batch needs cells, with the model's ", model.n_genes(), " genes");
    detail::require(batch <= model.n_batches() && batch < most_batches,
                    "a new batch takes the next number, and there may be at most ", most_batches);
    const detail::SerialBlas serial;
    const AnyCounts cells = select_cells(counts, Random(seed).sample(counts.n_cells(), most_cells));
    const std::size_t states = model.finder.states.size();
    detail::add_rows(model.finder.shifts, batch + 1), detail::add_rows(model.finder.states.log_bonuses, batch + 1);
    detail::add_rows(model.finder.offsets, (batch + 1) * states), detail::add_rows(model.offsets, (batch + 1) * states);
    if (model.scaled_within_batches) detail::scale_within_batch(model, cells, batch, measured);
    const std::vector<std::uint32_t> labels(cells.n_cells(), static_cast<std::uint32_t>(batch));
    std::vector<double> size_factors;
    const Matrix<T> projected = Projector<T>(model, measured)(cells, labels, size_factors);
    const Matrix<T> mean = detail::group_means<T>(projected, std::vector<std::uint32_t>(labels.size()), 1);
    if (model.scaled_within_batches) return detail::set_shift(model, batch, mean.data()), true;

    // Removing the mean suits a batch with the study's mix of types, and removing nothing suits any other. The start
    // that leaves the cells more legible wins.
    const auto fit_from = [&](const T* shift) {
        detail::set_shift(model, batch, shift);
        Likeness likeness;
        for (int round = 0; round < 5; ++round) likeness = detail::refit_offsets<T>(model, projected, labels);
        return likeness;
    };
    const Likeness uncentred = fit_from(model.centre.data());
    Likeness best = fit_from(mean.data());
    if (uncentred.along * std::sqrt(best.matched) > best.along * std::sqrt(uncentred.matched))
        best = fit_from(model.centre.data());
    const bool joined = best.holds(detail::median(size_factors));
    if (!joined) detail::set_shift(model, batch, model.centre.data());
    return joined;
}

}  // namespace limpid::cardec
