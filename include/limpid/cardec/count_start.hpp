#pragma once

// A count model's start and its batch factors, from pseudobulks: small groups of like cells, found by k-means.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::cardec {

/// A cell far deeper than the rest counts as if it were four times the median.
inline double pseudobulk_weight(double size_factor) { return std::min(1.0, 4 / size_factor); }

/// Labels x the model's genes.
template <class T>
Matrix<T> pseudobulks(const CountData<T>& data, std::size_t genes, std::span<const std::uint32_t> labels,
                      std::size_t n_labels) {
    std::vector<std::vector<std::uint32_t>> members(n_labels);
    for (std::uint32_t cell = 0; cell < labels.size(); ++cell) members[labels[cell]].push_back(cell);
    auto sums = uninitialised<T>(n_labels, genes);
    detail::for_tasks(n_labels, [&](std::size_t label) {
        const auto add = [&](std::vector<T>& sum, std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                const std::size_t cell = members[label][i];
                const auto weight = static_cast<T>(pseudobulk_weight(data.size_factors[cell]));
                const auto block = data.counts.block(cell, cell + 1);
                const auto indices = block.genes(0);
                const float* values = block.counts(0).data();
                for (std::size_t j = 0; j < indices.size(); ++j)
                    sum[std::min<std::size_t>(data.columns[indices[j]], genes)] += weight * values[j];
            }
        };
        std::copy_n(
            detail::reduce_blocks(members[label].size(), 512, std::vector<T>(genes + 1), add, detail::add_elements)
                .data(),
            genes, view(sums)[label]);
    });
    return sums;
}

/// Fits  count = exposure * rate_of_pseudobulk * factor_of_group  for each gene, the two in turn. `factors` comes in as
/// 1, or 0 where a gene was not measured, and stays so unless `free_factors`. Factors have a Gamma prior of mean 1 and
/// average 1 over the cells. Returns the log rates, each shrunk towards the gene's mean by about one count.
template <class T>
Matrix<T> fit_rates(const CountData<T>& data, std::span<const std::uint32_t> labels, std::size_t n_labels,
                    Matrix<T>& factors, bool free_factors) {
    constexpr T factor_prior = 3, rate_prior = 0.7;
    const std::size_t groups = n_rows(factors), genes = n_cols(factors);
    Matrix<T> rates = pseudobulks(data, genes, labels, n_labels);
    const Matrix<T> by_group = pseudobulks(data, genes, data.groups, groups);
    auto exposure = zeros<T>(groups, n_labels);
    for (std::size_t i = 0; i < labels.size(); ++i)
        view(exposure)[data.groups[i]][labels[i]] +=
            static_cast<T>(pseudobulk_weight(data.size_factors[i]) * data.size_factors[i]);
    detail::for_blocks(genes, 256, [&](std::size_t first, std::size_t last) {
        const std::size_t width = last - first;
        const View<T> counts = view(rates).col_range(first, last), f = view(factors).col_range(first, last);
        auto exposed = uninitialised<T>(n_labels, width), rate = exposed, expected = uninitialised<T>(groups, width);
        std::vector<T> totals(width), all(width), norms(width);
        nn::sum_rows<T>(counts, totals.data());
        const auto expose = [&] {
            detail::gemm(Product::atb, exposure, f, view(exposed)), nn::sum_rows<T>(exposed, norms.data());
        };
        expose();
        all = norms;
        for (int round = 0; free_factors && groups > 1 && round < 8; ++round) {
            for (std::size_t m = 0; m < n_labels; ++m) {
                for (std::size_t j = 0; j < width; ++j)
                    view(rate)[m][j] = counts[m][j] / (view(exposed)[m][j] + T(1e-6));
            }
            detail::gemm(Product::ab, exposure, rate, view(expected));
            for (std::size_t b = 0; b < groups; ++b) {
                for (std::size_t j = 0; j < width; ++j)
                    f[b][j] = f[b][j] > 0 ? (view(by_group)[b][first + j] + factor_prior) /
                                                (view(expected)[b][j] + factor_prior)
                                          : 0;
            }
            expose();
        }
        for (std::size_t j = 0; j < width; ++j)
            norms[j] = (all[j] + T(1e-6)) / (norms[j] + T(1e-6)), totals[j] = (all[j] + T(1e-6)) / (totals[j] + T(0.1));
        for (std::size_t b = 0; b < groups; ++b) {
            for (std::size_t j = 0; j < width; ++j) f[b][j] *= norms[j];
        }
        for (std::size_t m = 0; m < n_labels; ++m) {
            for (std::size_t j = 0; j < width; ++j) {
                const T held = view(exposed)[m][j] * norms[j],
                        prior_exposure = std::min(rate_prior * totals[j], 30 * held + 1) / (1 + counts[m][j] / 4);
                counts[m][j] = (counts[m][j] + prior_exposure / totals[j]) / (held + prior_exposure);
            }
            detail::log_each(counts[m], width);
        }
    });
    return rates;
}

/// Each hidden unit is a ramp that rises towards one centre and is on in the cells nearest to it: from a tenth of the
/// cells for some units to half for others, so that both rare types and broad trends have units of their own.
template <class T>
void aim_units(CountModel<T>& model, In<T> embedding, std::uint64_t seed) {
    const std::size_t units = model.hidden.outputs(), dims = embedding.cols;
    const Matrix<T> sample = take_rows<T>(embedding, Random(seed).sample(embedding.rows, 8000));
    const Matrix<T> centres =
        kmeans<T>(sample, std::min(units, n_rows(sample)), {.iterations = 5, .trials = 2, .seed = seed}).centres;
    Matrix<T> along = multiply<T>(Product::abt, centres, sample);
    detail::for_tasks(n_rows(centres), [&](std::size_t unit) {
        const auto row = view(along).row(unit);
        const auto at = row.begin() +
                        static_cast<std::ptrdiff_t>((unit % 3 == 0 ? 0.5 : 0.9) * static_cast<double>(row.size() - 1));
        std::nth_element(row.begin(), at, row.end());
        const T scale = 1 / (*std::max_element(at, row.end()) - *at + T(0.05));
        for (std::size_t d = 0; d < dims; ++d)
            model.parameters.value(model.hidden.weights)[d][unit] = scale * view(centres)[unit][d];
        model.parameters.value(model.hidden.bias).data[unit] = -scale * *at;
    });
}

/// Sets the mean's weights by ridge regression of the pseudobulks' log rates on their mean hidden units.
template <class T>
void start_from_rates(CountModel<T>& model, In<T> embedding, std::span<const std::uint32_t> labels,
                      const Matrix<T>& log_rates) {
    const std::size_t n_labels = n_rows(log_rates);
    auto units = uninitialised<T>(embedding.rows, model.hidden.outputs());
    detail::for_blocks(embedding.rows, 256, [&](std::size_t first, std::size_t last) {
        model.hidden.forward(model.parameters, embedding.row_range(first, last), view(units).row_range(first, last));
    });
    std::vector<T> means(model.genes());
    nn::sum_rows<T>(log_rates, means.data());
    for (T& mean : means) mean /= static_cast<T>(n_labels);
    const auto cross = [&](const Matrix<T>& hidden) {
        auto product = uninitialised<T>(model.genes(), n_cols(hidden));
        detail::for_blocks(model.genes(), 256, [&](std::size_t first, std::size_t last) {
            detail::gemm(Product::atb, view(log_rates).col_range(first, last), hidden,
                         view(product).row_range(first, last));
        });
        return product;
    };
    fit_least_squares(model.parameters, model.mean, detail::group_means<T>(units, labels, n_labels), cross, means, 1);
    fill(model.parameters.value(model.dispersion.bias), model.has_cell_dispersions() ? T(4) : std::log(T(4)));
}

}  // namespace limpid::cardec
