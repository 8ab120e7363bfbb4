#pragma once

// The types as they are observed, contamination included, and how each pair of them differs. Cells are labelled
// against these before any load is known.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/profiles.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// The genes of a task that has a row of all types for each: long enough for BLAS, and few enough for the cache.
inline constexpr std::size_t gene_rows_per_task = 512;

/// The profiles p, all positive, in each layout that is read.
template <class T>
struct ObservedTypes {
    Matrix<T> profiles;      ///< types x genes
    Matrix<T> by_gene;       ///< genes x types
    Matrix<T> logs_by_gene;  ///< genes x types
    std::vector<double> cells;

    /// Each profile is shrunk towards the `pooled` one.
    ObservedTypes(const TypeTotals& totals, const std::vector<double>& pooled)
        : profiles(zeros<T>(totals.n_types(), pooled.size())),
          by_gene(uninitialised<T>(pooled.size(), totals.n_types())),
          logs_by_gene(uninitialised<T>(pooled.size(), totals.n_types())),
          cells(totals.cells) {
        for_tasks(size(), [&](std::size_t k) {
            const double* observed = view(totals.observed)[k];
            const double molecules = totals.molecules[k] + 1;
            const auto shrunk = [&](std::size_t g) { return shrunk_count(observed[g], molecules * pooled[g]); };
            set_profile(view(profiles).row(k), shrunk);
        });
        for_blocks(pooled.size(), gene_rows_per_task, [&](std::size_t first, std::size_t last) {
            Matrix<T> block = transposed<T>(view(profiles).col_range(first, last));
            copy<T>(block, view(by_gene).row_range(first, last));
            log_each(block.data(), block.size());
            copy<T>(block, view(logs_by_gene).row_range(first, last));
        });
    }

    std::size_t size() const { return cells.size(); }
};

/// A types x types sum over the genes. `add(sums, rows)` adds some of the rows of `by_gene`, which lie side by side.
template <class T, class Add>
Matrix<T> sum_over_genes(const Matrix<T>& by_gene, const Add& add) {
    const auto add_rows = [&](Matrix<T>& sums, std::size_t first, std::size_t last) {
        add(view(sums), view(by_gene).row_range(first, last));
    };
    const std::size_t types = n_cols(by_gene);
    return reduce_blocks(n_rows(by_gene), gene_rows_per_task, zeros<T>(types, types), add_rows, add_elements);
}

/// At (k, l), sum p_l^2 / p_k: the mean of p_l / p_k over the molecules of type l.
template <class T>
Matrix<T> mean_ratios(const ObservedTypes<T>& types) {
    return sum_over_genes(types.by_gene, [](View<T> sums, View<const T> p) {
        const Matrix<T> inverses = T{1} / as_matrix(p);
        const Matrix<T> squares = as_matrix(p) * as_matrix(p);
        gemm(Product::atb, inverses, squares, sums, /*keep=*/1);
    });
}

/// At (k, l), sum sqrt(p_k p_l): 1 for equal profiles, and 0 for those that share no gene.
template <class T>
Matrix<T> overlaps(const ObservedTypes<T>& types) {
    return sum_over_genes(types.logs_by_gene, [](View<T> sums, View<const T> logs) {
        Matrix<T> roots = as_matrix(logs) / T{2};
        exp_each(roots.data(), roots.size());
        gemm(Product::atb, roots, roots, sums, /*keep=*/1);
    });
}

/// At (k, l), the share of l's molecules that are in genes which k all but lacks.
template <class T>
Matrix<T> lacked_shares(const ObservedTypes<T>& types, const std::vector<double>& molecules) {
    constexpr T least_share = T(2e-6);  // a gene that is rarer in every type adds little, and is skipped
    constexpr double least_ratio = 10;  // of l's share of a gene to k's, which soup keeps above 0
    return sum_over_genes(types.by_gene, [&](View<T> sums, View<const T> p) {
        for (std::size_t g = 0; g < p.rows; ++g) {
            const T highest = *std::max_element(p[g], p[g] + p.cols);
            if (highest < least_share) continue;
            for (std::size_t k = 0; k < p.cols; ++k) {
                // Half a molecule is added so that a small type does not seem to lack what it merely missed.
                const auto bar = static_cast<T>(least_ratio * (p[g][k] + 0.5 / (molecules[k] + 1)));
                if (bar >= highest) continue;
                for (std::size_t l = 0; l < p.cols; ++l) sums[k][l] += p[g][l] > bar ? p[g][l] : 0;
            }
        }
    });
}

/// At (k, l), whether one has genes that the other all but lacks, and no third type lies between them.
template <class T>
Matrix<std::uint8_t> distinct_pairs(const Matrix<T>& lacked, const std::vector<double>& cells) {
    constexpr double least_lacked = 0.025;  // tuned: less finds doublets of closer types, and more false ones
    constexpr double fewest_between = 10;   // cells; a smaller type has too noisy a profile to link two others
    const std::size_t types = cells.size();
    const auto differ = [&](std::size_t k, std::size_t l) {
        return std::max(lacked(k, l), lacked(l, k)) > least_lacked;
    };
    const auto linked = [&](std::size_t k, std::size_t l) {
        for (std::size_t m = 0; m < types; ++m) {
            if (cells[m] >= fewest_between && !differ(k, m) && !differ(m, l)) return true;
        }
        return false;
    };
    auto distinct = uninitialised<std::uint8_t>(types, types);
    for_tasks(types, [&](std::size_t k) {
        for (std::size_t l = 0; l < types; ++l) distinct(k, l) = differ(k, l) && !linked(k, l);
    });
    return distinct;
}

/// How each type differs from each other one.
template <class T>
class TypePairs {
public:
    TypePairs(const ObservedTypes<T>& types, const TypeTotals& totals)
        : mean_ratios_(mean_ratios(types)),
          overlaps_(overlaps(types)),
          distinct_(distinct_pairs(lacked_shares(types, totals.molecules), totals.cells)) {}

    /// sum p_l^2 / p_k
    T mean_ratio(std::size_t k, std::size_t l) const { return mean_ratios_(k, l); }
    /// The squared Hellinger distance.
    double distance(std::size_t k, std::size_t l) const { return std::max(1.0 - overlaps_(k, l), 0.0); }
    /// Whether a blend of the two can be told from a cell on a continuum between them.
    bool distinct(std::size_t k, std::size_t l) const { return distinct_(k, l) != 0; }

private:
    Matrix<T> mean_ratios_;
    Matrix<T> overlaps_;
    Matrix<std::uint8_t> distinct_;
};

}  // namespace limpid::sweep::detail
