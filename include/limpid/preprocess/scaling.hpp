#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid {

/// log(1 + count / size factor) of the chosen genes, which become columns 0, 1, ...
template <class T, SparseCounts Counts>
Csr<T> log_normalise(const Counts& counts, std::span<const double> size_factors,
                     std::span<const std::uint32_t> chosen) {
    detail::require(size_factors.size() == counts.n_cells(), "there must be one size factor for each cell");
    const auto columns = detail::columns_of(chosen, counts.n_genes());
    return detail::transform_cells<T>(counts, chosen.size(),
                                      [&](Csr<T>& out, std::size_t cell, const auto& genes, const auto& values) {
                                          const std::size_t start = out.n_stored();
                                          const auto scale = static_cast<T>(1 / size_factors[cell]);
                                          for (std::size_t j = 0; j < genes.size(); ++j) {
                                              if (columns[genes[j]] != no_column && values[j] > 0)
                                                  out.push(columns[genes[j]], static_cast<T>(values[j]) * scale);
                                          }
                                          detail::log1p_each(out.values.data() + start, out.n_stored() - start);
                                          out.end_cell();
                                      });
}

/// Z-scores that leave a matrix sparse. A value y is stored as min(y * factor, ceiling); its z-score is that less
/// `centre`, which whoever multiplies by the matrix subtracts. Each array has one row, or one for each batch.
template <class T>
struct GeneScaling {
    Matrix<T> factor;
    Matrix<T> ceiling;
    Matrix<T> centre;

    /// Scales one cell's values in place.
    void apply(std::size_t batch, std::span<const std::uint32_t> genes, T* values) const {
        const std::size_t row = n_rows(factor) == 1 ? 0 : batch;
        const T *factors = view(factor)[row], *ceilings = view(ceiling)[row];
        for (std::size_t j = 0; j < genes.size(); ++j)
            values[j] = std::min(values[j] * factors[genes[j]], ceilings[genes[j]]);
    }
};

/// The scaling that gives those moments mean 0 and variance 1 and clips z-scores above at `clip`.
template <class T>
GeneScaling<T> gene_scaling(const GeneMoments& moments, double clip = INFINITY) {
    const auto shaped = uninitialised<T>(n_rows(moments.means), n_cols(moments.means));
    GeneScaling<T> scaling{shaped, shaped, shaped};
    for (std::size_t i = 0; i < shaped.size(); ++i) {
        const double variance = moments.variances.data()[i], factor = variance > 0 ? 1 / std::sqrt(variance) : 1;
        scaling.factor.data()[i] = static_cast<T>(factor);
        scaling.centre.data()[i] = static_cast<T>(moments.means.data()[i] * factor);
        scaling.ceiling.data()[i] = static_cast<T>(std::min(moments.means.data()[i] * factor + clip, 1e30));
    }
    return scaling;
}

/// Scales each gene in place, within each batch if `batch` is not empty.
template <class T>
GeneScaling<T> scale_genes(Csr<T>& values, std::span<const std::uint32_t> batch = {}, double clip = INFINITY) {
    auto scaling = gene_scaling<T>(gene_moments(values, batch, [](std::size_t, T y) { return y; }), clip);
    for_cells(values, [&](std::size_t cell, const auto& genes, const auto&) {
        scaling.apply(batch.empty() ? 0 : batch[cell], genes, values.values.data() + values.offsets[cell]);
    });
    return scaling;
}

}  // namespace limpid
