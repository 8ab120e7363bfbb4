#pragma once

// The space in which cells and made pairs are compared: the principal components of the logs of variable genes. Genes
// are not scaled, so that a pair lies where the molecules of its two cells put it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/doublets/options.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::doublets::detail {

/// More would change the leading components little, and their logs are the largest thing that is held.
inline constexpr std::size_t most_cells_for_space = 4000;

/// Where a droplet's counts go, and how they become a point.
struct Space {
    std::vector<std::uint32_t> columns;  ///< of each gene; all that are not variable share the last
    Matrix<float> axes;                  ///< variable genes x components
    std::vector<float> origin;           ///< the mean cell on those axes
    double typical_total = 1;            ///< to which every droplet is normalised

    std::size_t n_variable() const { return n_rows(axes); }
    std::size_t n_components() const { return n_cols(axes); }
};

/// A cell's molecules.
template <class Values>
double total_of(const Values& values) {
    double total = 0;
    for (std::size_t j = 0; j < values.size(); ++j) total += values[j];
    return total;
}

/// The `count` genes whose normalised counts vary most beyond counting noise, for their mean; ascending.
template <SparseCounts Counts>
std::vector<std::uint32_t> overdispersed_genes(const Counts& cells, const std::vector<double>& factors,
                                               std::size_t count) {
    constexpr double faint_mean = 0.05;  // damps fainter genes, whose variance is a few stray counts
    const std::vector<double> scales = vector_of(1.0 / as_array(factors));
    const GeneMoments moments = gene_moments(cells, {}, [&](std::size_t cell, double x) { return x * scales[cell]; });
    const double noise_per_mean = sum_of(scales.data(), scales.size()) / static_cast<double>(scales.size());

    std::vector<double> excess(cells.n_genes());
    for (std::size_t g = 0; g < excess.size(); ++g) {
        const double mean = moments.means(0, g);
        excess[g] = (moments.variances(0, g) - noise_per_mean * mean) / (mean + faint_mean);
    }
    auto genes = indices_where(excess.size(), [&](std::size_t g) { return moments.means(0, g) > 0; });
    std::ranges::stable_sort(genes, std::greater<>(), [&](std::uint32_t g) { return excess[g]; });
    genes.resize(std::min(count, genes.size()));
    std::ranges::sort(genes);
    return genes;
}

/// Learns it from a sample of the cells, which are in memory. If none has counts, it has no genes.
template <SparseCounts Counts>
Space learn_space(const Counts& all_cells, const Options& options) {
    constexpr std::size_t iterations = 3;  // rough components do, since only distances are taken from them
    constexpr std::size_t spare = 8;
    const ChosenCells<Counts> cells(all_cells, Random(options.seed).sample(all_cells.n_cells(), most_cells_for_space));
    std::vector<double> totals(cells.n_cells());
    for_cells(cells, [&](std::size_t cell, const auto&, const auto& values) { totals[cell] = total_of(values); });
    const std::vector<double> factors = bounded_size_factors(totals);
    const std::vector<std::uint32_t> genes = overdispersed_genes(cells, factors, options.genes);
    if (genes.empty()) return {};
    const Csr<float> logs = log_normalise<float>(cells, factors, genes);
    const PcaOptions roughly{
        .components = options.components, .spare = spare, .iterations = iterations, .seed = options.seed};

    Space space{.columns = columns_of(genes, cells.n_genes()),
                .axes = truncated_pca(logs, roughly).axes,
                .origin = {},
                .typical_total = median(totals)};
    std::ranges::replace(space.columns, no_column, static_cast<std::uint32_t>(genes.size()));
    Matrix<float> points = multiply(logs, space.axes);
    space.origin = centre_columns(view(points));
    return space;
}

/// How many measures of its size follow a droplet's point in its row: the logs of its molecules and of its genes.
inline constexpr std::size_t n_sizes = 2;
inline constexpr std::size_t of_molecules = 0;  ///< its place among them

/// The molecules of one or two cells, on their way to a row. It borrows the space, and serves one thread.
class Droplet {
public:
    explicit Droplet(const Space& space)
        : space_(space), counts_(space.n_variable() + 1), found_(counts_.size()), logs_(counts_.size()) {}

    template <class Genes, class Values>
    void add_cell(const Genes& genes, const Values& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) {
            counts_[space_.columns[genes[j]]] += static_cast<float>(values[j]);
        }
    }

    /// One for each column of the space.
    std::span<float> counts() { return counts_; }

    /// Writes its point and then its sizes, and leaves it empty.
    void empty_into(std::span<float> row) {
        const double total = sum_of(counts_.data(), counts_.size());
        const double scale = total > 0 ? space_.typical_total / total : 0;
        std::size_t n_found = 0;
        for (std::uint32_t column = 0; column < space_.n_variable(); ++column) {
            found_[n_found] = column;
            logs_[n_found] = static_cast<float>(counts_[column] * scale);
            n_found += counts_[column] > 0;
        }
        const std::size_t dims = space_.n_components();
        log1p_each(logs_.data(), n_found);
        combine_rows<float>({found_.data(), n_found}, logs_.data(), space_.axes, row.data());
        add_scaled(row.data(), -1, space_.origin.data(), dims);
        row[dims] = static_cast<float>(std::log1p(total));
        row[dims + 1] = static_cast<float>(std::log1p(n_found));
        std::ranges::fill(counts_, 0.0F);
    }

private:
    const Space& space_;
    std::vector<float> counts_;
    std::vector<std::uint32_t> found_;
    std::vector<float> logs_;
};

}  // namespace limpid::doublets::detail
