#pragma once

// A count model's warm start: hidden units that face the groups of cells, and an output that is fitted to the
// pseudobulks' rates by least squares.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/cardec/detail/least_squares.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/graph/kmeans.hpp>

namespace limpid::cardec::detail {

/// The cells' pseudobulks, by a rough k-means.
template <class T>
Partition pseudobulks_of(In<T> embedding, std::uint64_t seed) {
    // These trade a pseudobulk's noise and the time against detail.
    constexpr std::size_t cells_per_pseudobulk = 20;
    constexpr std::size_t most_pseudobulks = 256;
    const std::size_t count = std::clamp<std::size_t>(embedding.rows / cells_per_pseudobulk, 1, most_pseudobulks);
    return numbered_by_size(kmeans<T>(embedding, count, {.iterations = 5, .trials = 1, .seed = seed}).labels);
}

/// A hidden unit along one direction: relu(slope * (x - foot)).
template <class T>
struct Hinge {
    T foot;
    T slope;
};

/// The hinge that is off in `share_off` of the `positions`, which it reorders, and nearly 1 at the farthest.
template <class T>
Hinge<T> hinge_over(std::span<T> positions, double share_off) {
    constexpr T least_run = 0.05;  // bounds the slope where the positions hardly differ
    const auto foot =
        positions.begin() + static_cast<std::ptrdiff_t>(share_off * static_cast<double>(positions.size() - 1));
    std::nth_element(positions.begin(), foot, positions.end());
    const T run = *std::max_element(foot, positions.end()) - *foot;
    return {.foot = *foot, .slope = 1 / (run + least_run)};
}

/// Makes each hidden unit a hinge that rises towards one centre, and is on in the cells that lie farthest that way.
template <class T>
void aim_units(CountModel<T>& model, In<T> embedding, std::uint64_t seed) {
    constexpr std::size_t most_cells = 8000;  // trades time against the rarest type that gets a centre
    // Narrow units serve rare types, and broad ones serve trends.
    constexpr double off_in_narrow = 0.9;
    constexpr double off_in_broad = 0.5;
    constexpr std::size_t units_per_broad = 3;
    const Matrix<T> sample = take_rows<T>(embedding, Random(seed).sample(embedding.rows, most_cells));
    const std::size_t count = std::min(model.hidden.outputs(), n_rows(sample));
    const Matrix<T> centres = kmeans<T>(sample, count, {.iterations = 5, .trials = 2, .seed = seed}).centres;
    Matrix<T> positions = multiply<T>(Product::abt, centres, sample);

    const nn::Dense& layer = model.hidden.layers().front();
    const View<T> weights = model.parameters.value(layer.weights);
    const View<T> bias = model.parameters.value(layer.bias);
    for_tasks(count, [&](std::size_t unit) {
        const double share_off = unit % units_per_broad == 0 ? off_in_broad : off_in_narrow;
        const Hinge<T> hinge = hinge_over(view(positions).row(unit), share_off);
        for (std::size_t d = 0; d < embedding.cols; ++d) weights[d][unit] = hinge.slope * centres(unit, d);
        bias[0][unit] = -hinge.slope * hinge.foot;
    });
}

/// The log rates, pseudobulks x genes, as the targets of a regression. It borrows them.
template <class T>
Targets<T> as_targets(const Matrix<T>& log_rates) {
    constexpr std::size_t genes_per_task = 256;  // the rates are wide and short, so tasks share the genes
    const auto transposed_times = [&log_rates](const Matrix<T>& hidden) {
        auto product = uninitialised<T>(n_cols(log_rates), n_cols(hidden));
        for_blocks(n_cols(log_rates), genes_per_task, [&](std::size_t first, std::size_t last) {
            gemm(Product::atb, view(log_rates).col_range(first, last), hidden, view(product).row_range(first, last));
        });
        return product;
    };
    std::vector<T> means(n_cols(log_rates));
    nn::sum_rows<T>(log_rates, means.data());
    as_array(means) /= static_cast<T>(n_rows(log_rates));
    return {transposed_times, std::move(means)};
}

/// Sets all the weights of a model of zeros. `log_rates` are those of the `pseudobulks`.
template <class T>
void start_from_rates(CountModel<T>& model, In<T> embedding, const Partition& pseudobulks, const Matrix<T>& log_rates,
                      std::uint64_t seed) {
    constexpr double ridge = 30;       // trades detail against the noise of the pseudobulks, which may be few
    constexpr T first_dispersion = 4;  // a coefficient of variation of a half, beyond Poisson's
    aim_units<T>(model, embedding, seed);
    Matrix<T> mean_units =
        group_means<T>(model.hidden.predictions(model.parameters, embedding), pseudobulks.labels, pseudobulks.count);
    fit_least_squares(model.mean, model.parameters, std::move(mean_units), as_targets(log_rates), ridge);
    // At this size, softplus is close to the identity.
    const T bias = model.has_cell_dispersions() ? first_dispersion : std::log(first_dispersion);
    fill(model.parameters.value(model.dispersion.bias), bias);
}

}  // namespace limpid::cardec::detail
