#pragma once

// A cell's own load: the posterior mean, under the prior of load_prior.hpp, from its counts in the genes that its type
// does not express. The other genes are left out: there a cell that merely differs from its type would look like soup.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/anchored/anchor.hpp>
#include <limpid/sweep/anchored/load_prior.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/mixture.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep {

/// Types x genes: whether the type is taken not to express the gene.
using OffGenes = Matrix<std::uint8_t>;

/// What a cell shows of its load.
struct Evidence {
    float counts = 0;  ///< molecules in the genes that are off in its type, and in its guest's
    float total = 0;   ///< molecules in all genes
};

/// The cells from which a LoadModel learns its prior. It borrows the lists, which have an entry for each.
struct LoadSample {
    std::span<const CellFit> fits;
    std::span<const Evidence> evidence;
    std::span<const std::uint32_t> groups = {};  ///< cells that share their soup; may be empty
};

namespace detail {

/// The guest's type, or the cell's own if it has none.
inline std::size_t second_type(const CellFit& fit) { return fit.guest == no_type ? fit.type : fit.guest; }

/// A gene counts only for as much as contamination could put there, in a droplet
/// with twice the `load` of its type.
template <class T>
Evidence evidence_of(const Mixture<T>& mixture, const OffGenes& is_off, double load, const CellArrays<T>& cell,
                     const CellFit& fit) {
    constexpr double headroom = 2;  // on its type's load, since one cell may hold more
    const std::uint8_t* in_host = view(is_off)[fit.type];
    const std::uint8_t* in_guest = view(is_off)[second_type(fit)];
    const double total = sum_of(cell.counts, cell.size);
    double counts = 0;
    for (std::size_t j = 0; j < cell.size; ++j) {
        const std::size_t g = cell.genes[j];
        if ((in_host[g] & in_guest[g]) == 0) continue;
        const double foreign = headroom * load * mixture.ambient[g] + mixture.beta * total * mixture.bulk[g];
        counts += std::min<double>(cell.counts[j], ForeignLimit::at(foreign));
    }
    return {.counts = static_cast<float>(counts), .total = static_cast<float>(total)};
}

/// For each pair of types, the shares of the ambient and the bulk profile that lie in genes off in both.
template <class T>
class SilentShares {
public:
    SilentShares(const Mixture<T>& mixture, const OffGenes& is_off)
        : types_(mixture.n_types()), shares_(over_genes(mixture, is_off)) {}

    T of_ambient(const CellFit& fit) const { return shares_(fit.type, second_type(fit)); }
    T of_bulk(const CellFit& fit) const { return shares_(types_ + fit.type, second_type(fit)); }

private:
    /// With S the types x genes matrix that is 1 where off, S diag(a) S' above S diag(m) S', as one product.
    static Matrix<T> over_genes(const Mixture<T>& mixture, const OffGenes& is_off) {
        constexpr std::size_t genes_per_task = 1024;  // a long inner dimension for BLAS
        const std::size_t types = mixture.n_types();
        const auto add = [&](Matrix<T>& sums, std::size_t first, std::size_t last) {
            auto silent = uninitialised<T>(types, last - first);
            auto weighted = uninitialised<T>(2 * types, last - first);
            for (std::size_t k = 0; k < types; ++k) {
                for (std::size_t g = first; g < last; ++g) {
                    const T off = view(is_off)[k][g];
                    view(silent)[k][g - first] = off;
                    view(weighted)[k][g - first] = off * static_cast<T>(mixture.ambient[g]);
                    view(weighted)[types + k][g - first] = off * static_cast<T>(mixture.bulk[g]);
                }
            }
            gemm(Product::abt, weighted, silent, view(sums), /*keep=*/1);
        };
        return reduce_blocks(mixture.bulk.size(), genes_per_task, zeros<T>(2 * types, types), add, add_elements);
    }

    std::size_t types_;
    Matrix<T> shares_;
};

/// The Gamma's update, (ambient counts + shape) / (exposure + shape / mean). Which of the counts are ambient and which
/// swapped depends on the load itself, so the update is repeated.
inline double posterior_load(const LoadPrior& prior, const SilentCounts& cell) {
    constexpr int rounds = 6;  // few counts are swapped as a rule, so it soon settles
    const double mean = prior.mean(cell);
    const double exposure = prior.exposure(cell);
    double load = mean;
    for (int round = 0; round < rounds; ++round) {
        const double ambient_counts = cell.counts * load * exposure / (load * exposure + cell.swapped + tiny_float);
        load = (ambient_counts + prior.shape) / (exposure + prior.shape / mean);
    }
    return std::min(load, most_relative_load * mean);
}

}  // namespace detail

/// Gives any cell of a sample its alpha.
template <class T>
class LoadModel {
public:
    /// The prior is learnt from the singlets of `sample`.
    LoadModel(const Mixture<T>& mixture, const OffGenes& is_off, const Anchor& anchor, const TypeTotals& totals,
              const LoadSample& sample)
        : beta_(mixture.beta),
          is_off_(is_off),
          silent_shares_(mixture, is_off),
          prior_(detail::learn_prior(anchor.loads, detail::depths_of(totals), singlets_of(sample),
                                     detail::count_given_labels(sample.groups))) {}

    /// What the cell shows, under a mixture with the contamination that this was built with.
    Evidence evidence(const Mixture<T>& mixture, const CellArrays<T>& cell, const CellFit& fit) const {
        return detail::evidence_of(mixture, is_off_, prior_.loads[fit.type], cell, fit);
    }

    /// From the posterior mean of the load. `group` may be no_type.
    float alpha(const CellFit& fit, const Evidence& seen, std::uint32_t group) const {
        constexpr double most_alpha = 0.9;  // a barcode that was called a cell keeps something
        const detail::SilentCounts cell = silent_counts(fit, seen, group);
        if (prior_.mean(cell) <= 0 || cell.total <= 0) return 0;
        const double not_swapped = (1 - beta_) * cell.total;
        return static_cast<float>(std::min(detail::posterior_load(prior_, cell) / not_swapped, most_alpha));
    }

private:
    detail::SilentCounts silent_counts(const CellFit& fit, const Evidence& seen, std::uint32_t group) const {
        return {.type = fit.type,
                .group = group,
                .total = seen.total,
                .counts = seen.counts,
                .swapped = beta_ * seen.total * silent_shares_.of_bulk(fit),
                .ambient_share = silent_shares_.of_ambient(fit)};
    }

    std::vector<detail::SilentCounts> singlets_of(const LoadSample& sample) const {
        std::vector<detail::SilentCounts> singlets;
        for (std::size_t i = 0; i < sample.fits.size(); ++i) {
            if (sample.fits[i].guest != no_type) continue;
            singlets.push_back(silent_counts(sample.fits[i], sample.evidence[i], detail::label_at(sample.groups, i)));
        }
        return singlets;
    }

    double beta_;
    OffGenes is_off_;
    detail::SilentShares<T> silent_shares_;
    detail::LoadPrior prior_;  // last, since it is learnt through the others
};

}  // namespace limpid::sweep
