#pragma once

// A barcode of type k is multinomial with probabilities
//   chi_g = (1 - beta) ((1 - alpha) p_kg + alpha a_g) + beta m_g

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::sweep {

inline constexpr std::uint32_t no_type = UINT32_MAX;
inline constexpr std::size_t most_types = 1000;

template <class T>
struct Mixture {
    Matrix<T> profiles;           ///< p, types x genes
    std::vector<double> ambient;  ///< a
    std::vector<double> bulk;     ///< m
    double beta = 0;

    std::size_t n_types() const { return n_rows(profiles); }
};

struct CellFit {
    std::uint32_t type = 0;
    std::uint32_t guest = no_type;  ///< the type of a second cell in the droplet
    float guest_share = 0;          ///< of the molecules that are not contamination
    float alpha = 0;
    float doublet_score = 0;  ///< the chance of holding cells of two distinct types

    bool is_doublet() const { return doublet_score > 0.5F; }
    double contamination(double beta) const { return (1 - beta) * alpha + beta; }
};

struct Convergence {
    std::size_t iterations = 0;
    bool converged = false;
    double log_likelihood = 0;  ///< of the cells fitted, a cell
};

struct TypeTotals {
    Matrix<double> observed;  ///< types x genes
    std::vector<double> cells, molecules;

    std::size_t n_types() const { return cells.size(); }
    double depth(std::size_t type) const { return molecules[type] / std::max(cells[type], 1.0); }
};

inline std::vector<std::vector<std::uint32_t>> members_of(std::span<const std::uint32_t> types, std::size_t n_types) {
    std::vector<std::vector<std::uint32_t>> members(n_types);
    for (std::uint32_t cell = 0; cell < types.size(); ++cell) {
        if (types[cell] != no_type) members[types[cell]].push_back(cell);
    }
    return members;
}

/// Cells of no_type are left out.
template <SparseCounts Counts>
TypeTotals type_totals(const Counts& counts, std::span<const std::uint32_t> types, std::size_t n_types) {
    const auto members = members_of(types, n_types);
    TypeTotals totals{uninitialised<double>(n_types, counts.n_genes()), std::vector<double>(n_types),
                      std::vector<double>(n_types)};
    detail::for_tasks(n_types, [&](std::size_t k) {
        const auto add = [&](std::vector<double>& sums, std::size_t first, std::size_t last) {
            detail::visit_chosen(counts, std::span(members[k]).subspan(first, last - first),
                                 [&](std::size_t, const auto& genes, const auto& values) {
                                     for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += values[j];
                                 });
        };
        const auto sums = detail::reduce_blocks(members[k].size(), 512, std::vector<double>(counts.n_genes()), add,
                                                detail::add_elements);
        std::copy(sums.begin(), sums.end(), view(totals.observed)[k]);
        totals.cells[k] = static_cast<double>(members[k].size());
        totals.molecules[k] = std::accumulate(sums.begin(), sums.end(), 0.0);
    });
    return totals;
}

/// A gene's posterior mean count under an exponential prior whose mean is what the pooled profile would give. The
/// prior widens for a gene that the type has far more of.
inline double shrunk_count(double count, double pooled_count) {
    const double prior = pooled_count + 0.25 * std::max(count - 1, 0.0);
    return (count + 1) * prior / (1 + prior);
}

}  // namespace limpid::sweep
