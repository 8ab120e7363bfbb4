#pragma once

// A type's floor: the lowest level, against the contamination's profile, at which its genes are found. Genes that the
// type does not express all lie there, so the floor's height is the type's contamination. docs/ambient.md has the
// reasoning.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/sweep/droplets/barcodes.hpp>
#include <limpid/sweep/mixture.hpp>

namespace limpid::sweep {

struct Floor {
    double height = 0;   ///< foreign molecules in all of the type's cells
    double ceiling = 0;  ///< the most that its most depleted genes allow
    std::vector<std::uint32_t> genes = {};
    double counts = 0;      ///< in those genes
    double mass = 0;        ///< their share of the contamination's profile
    double mass_above = 0;  ///< that of the genes just above the floor
};

/// The highest count that contamination of mean e explains: its profile in cells is known only roughly.
inline double explained_up_to(double e) { return 1.2 * e + 2.5 * std::sqrt(e) + 0.5; }

/// Mean shift from the lower envelope, with a kernel as wide as each gene's noise. Only genes take part that would
/// stand well clear of the floor if the type expressed them as the contamination does.
inline Floor find_floor(std::span<const double> observed, double molecules, const std::vector<double>& profile) {
    constexpr double fewest_expected = 20, clearance = 5, relative_variance = 0.01;
    std::vector<std::uint32_t> usable;
    std::array<double, 3> lowest{molecules, molecules, molecules};  // three, so that one odd gene does not decide
    for (std::uint32_t g = 0; g < observed.size(); ++g) {
        const double expected = molecules * profile[g];
        if (expected < fewest_expected || observed[g] > 1.5 * expected) continue;
        usable.push_back(g);
        double bound = (observed[g] + 3 * std::sqrt(observed[g] + 1) + 3) / profile[g];
        for (double& low : lowest) {
            if (bound < low) std::swap(bound, low);
        }
    }
    Floor floor{0.8 * lowest[2], lowest[2]};
    const auto stands_clear = [&](std::uint32_t g) {
        const double e = floor.height * profile[g], typical = molecules * profile[g];
        return e < 0.6 * typical && typical - e > clearance * std::sqrt(typical);
    };
    for (int round = 0; round < 40; ++round) {
        double counts = 0, mass = 0;
        for (const auto g : usable) {
            const double e = floor.height * profile[g], variance = e + relative_variance * e * e + 0.3,
                         excess = observed[g] - e;
            if (excess * excess > 16 * variance || !stands_clear(g)) continue;
            const double weight = std::exp(-excess * excess / (4 * variance)) / (1 + relative_variance * e);
            counts += weight * observed[g], mass += weight * profile[g];
        }
        if (mass == 0) break;
        const double before = std::exchange(floor.height, std::min(counts / mass, 1.4 * floor.ceiling));
        if (std::abs(floor.height - before) <= 2e-3 * before) break;
    }
    for (const auto g : usable) {
        const double top = explained_up_to(floor.height * profile[g]);
        if (observed[g] > 2 * top || !stands_clear(g)) continue;
        (observed[g] > top ? floor.mass_above : floor.mass) += profile[g];
        if (observed[g] <= top) floor.genes.push_back(g), floor.counts += observed[g];
    }
    return floor;
}

inline double weighted_quantile(std::vector<std::pair<double, double>> values_and_weights, double quantile) {
    std::sort(values_and_weights.begin(), values_and_weights.end());
    double left = 0;
    for (const auto& [value, weight] : values_and_weights) left += quantile * weight;
    for (const auto& [value, weight] : values_and_weights) {
        if ((left -= weight) <= 0) return value;
    }
    return 0;
}

/// Without empty droplets, the soup is a blend of the types. How readily a type leaks shows in how much of its own
/// genes the other types hold.
inline std::vector<double> soup_from_cells(const TypeTotals& totals, const std::vector<double>& pooled) {
    const std::size_t types = totals.n_types();
    const auto observed = view(totals.observed);
    const auto share = [&](std::size_t k, std::size_t g) { return observed[k][g] / (totals.molecules[k] + 1); };
    std::vector<std::vector<std::pair<double, double>>> leaks(types);
    for (std::size_t g = 0; g < pooled.size(); ++g) {
        std::size_t owner = 0;
        for (std::size_t k = 1; k < types; ++k) owner = share(k, g) > share(owner, g) ? k : owner;
        double counts = 0, cells = 0, molecules = 0;
        for (std::size_t k = 0; k < types; ++k) {
            if (share(k, g) < 0.2 * share(owner, g))
                counts += observed[k][g], cells += totals.cells[k], molecules += totals.molecules[k];
        }
        if (molecules * pooled[g] >= 100)
            leaks[owner].emplace_back((counts + 0.5) / (cells * pooled[g]), std::sqrt(pooled[g]) * cells);
    }
    std::vector<std::pair<double, double>> all;
    std::vector<double> readiness(types), soup(pooled.size());
    for (std::size_t k = 0; k < types; ++k) {
        if (leaks[k].size() >= 3)
            all.emplace_back(readiness[k] = weighted_quantile(leaks[k], 0.3), totals.molecules[k]);
    }
    const double typical = weighted_quantile(all, 0.5);
    if (typical <= 0) return pooled;
    for (std::size_t k = 0; k < types; ++k) {
        const double weight = readiness[k] > 0 ? std::clamp(readiness[k] / typical, 0.2, 5.0) : 1;
        for (std::size_t g = 0; g < soup.size(); ++g) soup[g] += weight * observed[k][g];
    }
    return as_profile(std::move(soup), 10);
}

/// The beta of greatest likelihood for floors of  A_k a_g + beta T_k m_g.
inline double beta_of_floors(const TypeTotals& totals, const std::vector<Floor>& floors,
                             const std::vector<double>& trust, const std::vector<double>& ambient,
                             const std::vector<double>& bulk) {
    const auto slope = [&](double beta) {
        double sum = 0;
        for (std::size_t k = 0; k < floors.size(); ++k) {
            const double swapped = beta * totals.molecules[k];
            double load = std::max(floors[k].height - swapped, 0.01 * floors[k].height) + 1e-9, by_bulk = 0;
            for (int round = 0; round < 4 && trust[k] > 0; ++round) {
                double by_ambient = 0, curvature = 1e-300;
                by_bulk = 0;
                for (const auto g : floors[k].genes) {
                    const double e = load * ambient[g] + swapped * bulk[g], variance = e * (1 + e / 100),
                                 excess = (view(totals.observed)[k][g] - e) / variance;
                    by_ambient += ambient[g] * excess, by_bulk += bulk[g] * excess,
                        curvature += ambient[g] * ambient[g] / variance;
                }
                load = std::max(load + by_ambient / curvature, 0.01 * load);
            }
            sum += trust[k] * totals.molecules[k] * by_bulk;
        }
        return sum;
    };
    double low = 0, high = 0.25;
    for (int step = 0; step < 12; ++step) (slope((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
    return low;
}

}  // namespace limpid::sweep
