#pragma once

// A cell's own load, from its counts in the genes that its type does not express. The other genes are left out: there a
// cell that merely differs from its type would look like soup. The prior is a Gamma whose mean follows the type, the
// cell's depth and its group (a well, a patch of tissue), each as far as the data show.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/anchored/anchor.hpp>

namespace limpid::sweep {

/// The most molecules of one gene that contamination of mean e can put into one cell. Any more are the cell's own,
/// whatever its type.
template <class T>
T most_foreign(T e) {
    return 4 * e + 6;
}

/// What a cell holds in the genes that are silent in its type, and in its guest's.
struct Evidence {
    float counts = 0, total = 0;
};

template <class T>
class LoadModel {
public:
    LoadModel() = default;
    /// A gene is silent where its profile is 0.
    LoadModel(const Mixture<T>& mixture, const Anchor& anchor, const TypeTotals& totals)
        : loads_(anchor.loads), surplus_(loads_.size(), 1), beta_(mixture.beta) {
        const std::size_t types = mixture.n_types();
        for (std::size_t k = 0; k < types; ++k) depths_.push_back(std::max(totals.depth(k), 1.0));
        const auto add = [&](Matrix<T>& sums, std::size_t first, std::size_t last) {
            auto silent = uninitialised<T>(types, last - first), weighted = uninitialised<T>(2 * types, last - first);
            for (std::size_t k = 0; k < types; ++k) {
                for (std::size_t g = first; g < last; ++g) {
                    const T off = view(silent)[k][g - first] = view(mixture.profiles)[k][g] == 0;
                    view(weighted)[k][g - first] = off * static_cast<T>(mixture.ambient[g]);
                    view(weighted)[types + k][g - first] = off * static_cast<T>(mixture.bulk[g]);
                }
            }
            detail::gemm(Product::abt, weighted, silent, view(sums), 1);
        };
        silent_mass_ =
            detail::reduce_blocks(mixture.bulk.size(), 1024, zeros<T>(2 * types, types), add, detail::add_elements);
    }

    Evidence evidence(const Mixture<T>& mixture, const CellArrays<T>& cell, const CellFit& fit) const {
        const T *host = view(mixture.profiles)[fit.type], *guest = view(mixture.profiles)[other(fit)];
        const double total = detail::sum_of(cell.counts, cell.size);
        double counts = 0;
        for (std::size_t j = 0; j < cell.size; ++j) {
            const std::size_t g = cell.genes[j];
            if (host[g] + guest[g] > 0) continue;
            counts += std::min<double>(cell.counts[j], most_foreign(2 * loads_[fit.type] * mixture.ambient[g] +
                                                                    beta_ * total * mixture.bulk[g]));
        }
        return {static_cast<float>(counts), static_cast<float>(total)};
    }

    /// Learns the prior from some cells. `groups` may be empty.
    void learn(std::span<const CellFit> fits, std::span<const Evidence> seen, std::span<const std::uint32_t> groups) {
        const auto expected = [&](std::size_t i) {
            return prior_mean(fits[i], seen[i], groups.empty() ? no_type : groups[i]) * ambient_mass(fits[i]);
        };
        const auto ambient_counts = [&](std::size_t i) { return seen[i].counts - swapped(fits[i], seen[i]); };
        const auto plain =
            detail::indices_where(fits.size(), [&](std::uint32_t i) { return fits[i].guest == no_type; });
        depth_weight_ = 0, group_factors_.clear();
        // Some genes that pass for silent are faintly on. The anchor is the better judge of a type's mean load, so
        // its cells only show how that is shared out.
        std::vector<double> in_type(loads_.size(), 1), due_in_type = in_type;
        surplus_.assign(loads_.size(), 1);
        for (const auto i : plain) in_type[fits[i].type] += ambient_counts(i), due_in_type[fits[i].type] += expected(i);
        for (std::size_t k = 0; k < loads_.size(); ++k) surplus_[k] = std::max(in_type[k] / due_in_type[k], 1.0);

        double along = 0, spread = 10;
        for (const auto i : plain) {
            const double deeper = std::min(seen[i].total / depths_[fits[i].type], 4.0) - 1;
            along += (ambient_counts(i) - expected(i)) * deeper, spread += expected(i) * deeper * deeper;
        }
        depth_weight_ = std::clamp(along / spread, 0.0, 1.0);

        constexpr double prior_counts = 5;
        std::vector<double> found(groups.empty() ? 0 : count_groups(groups), prior_counts), due = found;
        for (const auto i : plain) {
            if (!groups.empty() && groups[i] != no_type)
                found[groups[i]] += ambient_counts(i), due[groups[i]] += expected(i);
        }
        for (std::size_t g = 0; g < found.size(); ++g) group_factors_.push_back(std::max(found[g] / due[g], 0.05));

        double excess = 1, scale = 4;  // a start of shape 4
        for (const auto i : plain) {
            const double e = expected(i), weight = 1 / (1 + e / 4) / (1 + e / 4);
            excess += weight * (std::pow(std::min(ambient_counts(i), 6 * e + 6) - e, 2) - seen[i].counts),
                scale += weight * e * e;
        }
        shape_ = std::clamp(scale / std::max(excess, 1e-9), 1.0, 50.0);
    }

    /// From the posterior mean of the load. At least a tenth of a cell is always its own.
    float alpha(const CellFit& fit, const Evidence& seen, std::uint32_t group) const {
        const double prior = prior_mean(fit, seen, group), mass = ambient_mass(fit);
        if (prior <= 0 || seen.total <= 0) return 0;
        double load = prior;
        for (int round = 0; round < 6; ++round)
            load = (seen.counts * load * mass / (load * mass + swapped(fit, seen) + 1e-30) + shape_) /
                   (mass + shape_ / prior);
        return static_cast<float>(std::min(std::min(load, 6 * prior) / ((1 - beta_) * seen.total), 0.9));
    }

private:
    static std::size_t count_groups(std::span<const std::uint32_t> groups) {
        std::uint32_t count = 0;
        for (const std::uint32_t group : groups) count = std::max(count, group + 1);  // no_type wraps to 0
        return count;
    }
    static std::size_t other(const CellFit& fit) { return fit.guest == no_type ? fit.type : fit.guest; }
    double ambient_mass(const CellFit& fit) const {
        return surplus_[fit.type] * view(silent_mass_)[fit.type][other(fit)];
    }
    double swapped(const CellFit& fit, const Evidence& seen) const {
        return beta_ * seen.total * view(silent_mass_)[loads_.size() + fit.type][other(fit)];
    }
    double prior_mean(const CellFit& fit, const Evidence& seen, std::uint32_t group) const {
        const double by_depth = 1 + depth_weight_ * (seen.total / depths_[fit.type] - 1);
        return loads_[fit.type] * by_depth * (group < group_factors_.size() ? group_factors_[group] : 1);
    }

    std::vector<double> loads_, surplus_, depths_, group_factors_;
    Matrix<T> silent_mass_;  // for each pair of types, the share of a and then of m in genes silent in both
    double beta_ = 0, depth_weight_ = 0, shape_ = 4;
};

/// Square patches of about `size` points each, as groups that share a load. `coordinates` is points x 2.
inline std::vector<std::uint32_t> patches(View<const float> coordinates, std::size_t size = 100) {
    const auto side = static_cast<std::size_t>(
        std::clamp(std::sqrt(static_cast<double>(coordinates.rows) / static_cast<double>(size)), 1.0, 200.0));
    std::vector<std::uint32_t> groups(coordinates.rows);
    for (std::size_t axis = 0; axis < std::min<std::size_t>(coordinates.cols, 2); ++axis) {
        float low = INFINITY, high = -INFINITY;
        for (std::size_t i = 0; i < coordinates.rows; ++i)
            low = std::fmin(low, coordinates[i][axis]), high = std::fmax(high, coordinates[i][axis]);
        for (std::size_t i = 0; i < coordinates.rows; ++i) {
            const float along = (coordinates[i][axis] - low) / (high - low);
            groups[i] =
                groups[i] * side + (along > 0 && along <= 1
                                        ? std::min(side - 1, static_cast<std::size_t>(along * static_cast<float>(side)))
                                        : 0);
        }
    }
    return groups;
}

}  // namespace limpid::sweep
