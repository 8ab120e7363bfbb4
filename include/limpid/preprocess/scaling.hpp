#pragma once

// From counts to the values that a PCA or a network reads: normalised, logged and z-scored, and still sparse.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid {

/// log(1 + count / size factor) of the chosen genes, which become columns 0, 1, ... Before the logarithm,
/// `adjust(cell, columns, values)` may change a cell's values.
template <class T, SparseCounts Counts, class Adjust>
Csr<T> log_normalise(const Counts& counts, std::span<const double> size_factors, std::span<const std::uint32_t> chosen,
                     const Adjust& adjust) {
    detail::require(size_factors.size() == counts.n_cells(), "there must be one size factor for each cell");
    const auto columns = detail::columns_of(chosen, counts.n_genes());
    const auto is_kept = [&](auto gene, auto count) { return (columns[gene] != no_column) & (count > 0); };
    Csr<T> out{.width = chosen.size(), .offsets = std::vector<std::uint64_t>(counts.n_cells() + 1)};
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        std::size_t n = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) n += is_kept(genes[j], values[j]);
        out.offsets[cell + 1] = n;
    });
    out.allocate_from_lengths();
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        const std::size_t n = out.genes(cell).size();
        std::uint32_t* own_columns = out.indices.data() + out.offsets[cell];
        T* own = out.values.data() + out.offsets[cell];
        const auto scale = static_cast<T>(1 / size_factors[cell]);
        // Without a branch: write every entry, and advance only past those kept.
        std::size_t kept = 0;
        for (std::size_t j = 0; j < genes.size() && kept < n; ++j) {
            own_columns[kept] = columns[genes[j]];
            own[kept] = static_cast<T>(values[j]) * scale;
            kept += is_kept(genes[j], values[j]);
        }
        adjust(cell, out.genes(cell), own);
        detail::log1p_each(own, n);
    });
    return out;
}

/// The same with no adjustment.
template <class T, SparseCounts Counts>
Csr<T> log_normalise(const Counts& counts, std::span<const double> size_factors,
                     std::span<const std::uint32_t> chosen) {
    return log_normalise<T>(counts, size_factors, chosen, [](std::size_t, std::span<const std::uint32_t>, T*) {});
}

/// Z-scores that leave a matrix sparse. A value y is stored as min(y * factor, ceiling); its z-score is that less
/// `centre`, which whoever multiplies by the matrix subtracts. Each array has a column for each gene, and one row or
/// one for each batch.
template <class T>
struct GeneScaling {
    Matrix<T> factor;   ///< 1 / sd, or 1 for a gene that does not vary
    Matrix<T> ceiling;  ///< `centre` plus the highest z-score allowed
    Matrix<T> centre;   ///< mean * factor
    /// Batches x genes: multiplies a normalised count before it is logged. Batches beyond its rows have none.
    Matrix<T> boost = {};

    /// Multiplies one cell's normalised counts by their boosts, in place.
    void apply_boosts(std::size_t batch, std::span<const std::uint32_t> genes, T* counts) const {
        if (batch >= n_rows(boost)) return;
        for (std::size_t j = 0; j < genes.size(); ++j) counts[j] *= view(boost)[batch][genes[j]];
    }

    /// From one cell's normalised counts to its scaled values, in place.
    void from_counts(std::size_t batch, std::span<const std::uint32_t> genes, T* counts) const {
        apply_boosts(batch, genes, counts);
        detail::log1p_each(counts, genes.size());
        apply(batch, genes, counts);
    }

    /// The reverse, as far as the ceiling allows.
    void to_counts(std::size_t batch, std::span<const std::uint32_t> genes, T* values) const {
        for (std::size_t j = 0; j < genes.size(); ++j) values[j] /= factors_of(batch)[genes[j]];
        detail::exp_each(values, genes.size());
        const bool boosted = batch < n_rows(boost);
        for (std::size_t j = 0; j < genes.size(); ++j) {
            values[j] = std::max<T>(values[j] - 1, 0) / (boosted ? view(boost)[batch][genes[j]] : 1);
        }
    }

    /// The row of `factor` for a batch.
    const T* factors_of(std::size_t batch) const { return view(factor)[row_of(batch)]; }

    /// Scales one cell's values in place.
    void apply(std::size_t batch, std::span<const std::uint32_t> genes, T* values) const {
        const T* factors = factors_of(batch);
        const T* ceilings = view(ceiling)[row_of(batch)];
        for (std::size_t j = 0; j < genes.size(); ++j) {
            values[j] = std::min(values[j] * factors[genes[j]], ceilings[genes[j]]);
        }
    }

    /// The row of each array that a batch uses.
    std::size_t row_of(std::size_t batch) const { return n_rows(factor) == 1 ? 0 : batch; }
};

/// The scaling that gives those moments mean 0 and variance 1 and clips z-scores above at `clip`.
template <class T>
GeneScaling<T> gene_scaling(const GeneMoments& moments, double clip = INFINITY) {
    constexpr double highest_ceiling = 1e30;  // stands for no clip, and is finite even as a float
    const Matrix<double> factor = xt::where(moments.variances > 0.0, 1.0 / xt::sqrt(moments.variances), 1.0);
    const auto centre = moments.means * factor;
    return {.factor = xt::cast<T>(factor),
            .ceiling = xt::cast<T>(xt::minimum(centre + clip, highest_ceiling)),
            .centre = xt::cast<T>(centre)};
}

/// Scales each gene in place, within each batch if `batch` is not empty, and returns the scaling.
template <class T>
GeneScaling<T> scale_genes(Csr<T>& values, std::span<const std::uint32_t> batch = {}, double clip = INFINITY) {
    const auto unchanged = [](std::size_t, T value) { return value; };
    auto scaling = gene_scaling<T>(gene_moments(values, batch, unchanged), clip);
    for_cells(values, [&](std::size_t cell, const auto& genes, const auto&) {
        scaling.apply(batch.empty() ? 0 : batch[cell], genes, values.values.data() + values.offsets[cell]);
    });
    return scaling;
}

}  // namespace limpid
