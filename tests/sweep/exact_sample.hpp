#pragma once

// Samples without noise: each count is its own mean under the mixture, so the right answer of every step is known.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace support {

/// Scaled to sum to 1, after `added` is added to each value.
inline std::vector<double> unit(std::vector<double> values, double added = 0) {
    for (double& value : values) value += added;
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value /= sum;
    return values;
}

/// A droplet's molecules by source.
struct Molecules {
    double own = 0;
    double ambient = 0;
    double swapped = 0;
};

/// Three types over 300 genes. Type k alone has genes [k * markers, (k + 1) * markers), and all share the rest.
struct ExactSample {
    static constexpr std::size_t n_types = 3;
    static constexpr std::size_t n_genes = 300;

    std::vector<std::vector<double>> profiles;
    std::vector<double> ambient;  ///< the types in equal parts
    std::vector<double> bulk;     ///< 30% above the ambient profile in even genes, and 30% below in odd ones
    limpid::Csr<> counts{.width = n_genes};
    std::vector<std::uint32_t> types;

    /// A type's markers make up half of its molecules, however many they are.
    explicit ExactSample(std::size_t markers = 60) : ambient(n_genes) {
        for (std::size_t k = 0; k < n_types; ++k) {
            profiles.push_back(profile_of(k, markers));
            for (std::size_t g = 0; g < n_genes; ++g) ambient[g] += profiles[k][g] / n_types;
        }
        for (std::size_t g = 0; g < n_genes; ++g) bulk.push_back(ambient[g] * (g % 2 == 0 ? 1.3 : 0.7));
        bulk = unit(bulk);
    }

    void add_cell(std::uint32_t type, const Molecules& molecules) { add_cell(type, profiles[type], molecules); }

    /// A cell that is labelled `type` but expresses `profile`.
    void add_cell(std::uint32_t type, const std::vector<double>& profile, const Molecules& molecules) {
        for (std::size_t g = 0; g < n_genes; ++g) {
            const double foreign = molecules.ambient * ambient[g] + molecules.swapped * bulk[g];
            counts.push(g, static_cast<float>(molecules.own * profile[g] + foreign));
        }
        counts.end_cell();
        types.push_back(type);
    }

    limpid::sweep::TypeTotals totals() const { return limpid::sweep::type_totals(counts, types, n_types); }

    /// What 10,000 empty droplets of that load would show.
    limpid::sweep::Soup soup(double load) const {
        limpid::sweep::Soup seen{.totals = ambient, .empties = 10'000, .load = load};
        for (double& total : seen.totals) total *= 10'000 * load;
        return seen;
    }

private:
    static std::vector<double> profile_of(std::size_t type, std::size_t markers) {
        const std::size_t shared = n_genes - n_types * markers;
        std::vector<double> profile(n_genes);
        std::fill_n(&profile[type * markers], markers, 0.5 / static_cast<double>(markers));
        std::fill_n(&profile[n_types * markers], shared, 0.5 / static_cast<double>(shared));
        return profile;
    }
};

}  // namespace support
