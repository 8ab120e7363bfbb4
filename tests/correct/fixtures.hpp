#pragma once

// Cells of known types under known batch effects, and their correction.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/correct/correction.hpp>

#include "support/common.hpp"

namespace correct_tests {

using namespace limpid;

inline constexpr std::size_t genes = 400;
inline constexpr std::size_t dimensions = 8;

/// Each value is the sum of a type's mean, a batch's shift, a smaller effect of the two together, and noise.
struct Sample {
    Matrix<double> values;
    std::vector<std::uint32_t> batch;
    std::vector<std::uint32_t> type;

    /// `sizes[b][t]` cells of batch b have type t.
    explicit Sample(const std::vector<std::vector<std::size_t>>& sizes, double shift = 0.4, double own_effect = 0.1) {
        for (std::uint32_t b = 0; b < sizes.size(); ++b) {
            for (std::uint32_t t = 0; t < sizes[b].size(); ++t) {
                batch.insert(batch.end(), sizes[b][t], b);
                type.insert(type.end(), sizes[b][t], t);
            }
        }
        values = support::normal_matrix<double>(batch.size(), genes, 1, 0.5);
        for (std::size_t i = 0; i < batch.size(); ++i) {
            for (std::size_t g = 0; g < genes; ++g) {
                values(i, g) += Random(2, type[i], g).normal();
                values(i, g) += shift * Random(3, batch[i], g).normal();
                values(i, g) += own_effect * Random(4, batch[i], type[i], g).normal();
            }
        }
    }

    /// The root mean square gap between the means of two groups of rows of `of`, each given as {batch, type}.
    double gap(const Matrix<double>& of, std::pair<int, int> a, std::pair<int, int> b) const {
        const Matrix<double> difference = mean(of, a) - mean(of, b);
        return std::sqrt(limpid::detail::dot(difference.data(), difference.data(), difference.size()) / n_cols(of));
    }

    Matrix<double> mean(const Matrix<double>& of, std::pair<int, int> group) const {
        std::vector<std::uint32_t> outside(batch.size());
        for (std::size_t i = 0; i < batch.size(); ++i) outside[i] = group != std::pair<int, int>(batch[i], type[i]);
        return take_rows<double>(limpid::detail::group_means<double>(of, outside, 2), std::vector{0U});
    }
};

inline Csr<double> sparse(const Matrix<double>& values) {
    Csr<double> rows{.width = n_cols(values)};
    const auto all_genes = limpid::detail::indices_below(n_cols(values));
    for (std::size_t i = 0; i < n_rows(values); ++i) rows.append_cell(all_genes, view(values).row(i));
    return rows;
}

using Factors = std::vector<std::vector<std::uint32_t>>;

inline correct::Correction<double> correction_of(const Matrix<double>& values, const std::vector<std::uint32_t>& batch,
                                                 const Factors& factors = {}, std::size_t rounds = 6) {
    const correct::BatchedCells cells{
        .batch = batch, .n_batches = limpid::detail::count_labels(batch), .factors = factors};
    return correct::find_correction(correct::Values(sparse(values)), cells, {.rounds = rounds},
                                    {.components = dimensions});
}

inline correct::Correction<double> correction_of(const Sample& sample, std::size_t rounds = 6) {
    return correction_of(sample.values, sample.batch, {}, rounds);
}

}  // namespace correct_tests
