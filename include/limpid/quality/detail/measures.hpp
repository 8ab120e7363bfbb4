#pragma once

// The one pass over all the cells: three numbers for each, and the summed counts of each group.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/preprocess/first_pass.hpp>

namespace limpid::quality::detail {

/// What a cell is judged by. Its levels are logarithms, in which like cells are spread about normally.
struct Measures {
    double mitochondrial = 0;  ///< molecules
    double other = 0;          ///< molecules
    std::uint32_t genes = 0;

    double total() const { return mitochondrial + other; }
    double share() const { return total() > 0 ? mitochondrial / total() : 0; }
    double depth_level() const { return std::log1p(other); }
    double genes_level() const { return std::log1p(genes); }
    double mito_level() const { return level_of_share(share()); }

    /// The log odds. Those of shares near 0, as in nuclei, would be all noise, so a little is added to both sides.
    static double level_of_share(double share) {
        constexpr double added = 0.01;
        return std::log((share + added) / (1 - share + added));
    }
};

/// What the pass finds.
struct Measured {
    std::size_t n_genes = 0;
    std::vector<Measures> cells;
    std::vector<double> sums;  ///< groups x genes; 0 in the mitochondrial genes, which say nothing of a cell's type

    std::span<const double> sums_of(std::size_t group) const {
        return std::span(sums).subspan(group * n_genes, n_genes);
    }

    /// Takes a cell out of its group's sums. None falls below 0, where the mitochondrial ones are.
    template <class Genes, class Values>
    void leave_out(std::size_t group, const Genes& genes, const Values& values) {
        double* of_group = sums.data() + group * n_genes;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            of_group[genes[j]] = std::max<double>(of_group[genes[j]] - values[j], 0);
        }
    }
};

/// `groups` has an entry for each cell, and `mitochondrial` one for each gene.
template <SparseCounts Counts>
Measured measure(const Counts& counts, std::span<const std::uint32_t> groups,
                 std::span<const std::uint8_t> mitochondrial) {
    const std::size_t width = counts.n_genes();
    std::vector<Measures> cells(counts.n_cells());
    const auto count = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        double* of_group = sums + groups[cell] * width;
        Measures own;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            own.genes += values[j] > 0;
            if (mitochondrial[genes[j]] != 0) {
                own.mitochondrial += values[j];
            } else {
                own.other += values[j];
                of_group[genes[j]] += values[j];
            }
        }
        cells[cell] = own;
        return own.total();
    };
    FirstPass<double> pass = first_pass<double>(counts, count_labels(groups) * width, count);
    return {.n_genes = width, .cells = std::move(cells), .sums = std::move(pass.tallies)};
}

}  // namespace limpid::quality::detail
