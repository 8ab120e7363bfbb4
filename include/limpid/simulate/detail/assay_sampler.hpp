#pragma once

// How an assay is drawn. A barcode holds the molecules of up to two cells, its load of soup, and a share of both again
// that is swapped in from the whole library (the bulk).

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/random.hpp>
#include <limpid/simulate/assay_options.hpp>
#include <limpid/simulate/detail/molecules.hpp>
#include <limpid/simulate/detail/variation.hpp>

namespace limpid::simulate::detail {

/// The keys of an assay's random streams. Their order is part of its result.
enum class AssayStream { genes, type, fragility, soup, barcode, well };

/// Each gene's share of a type's molecules. The types' markers come first, run by run, and then the shared genes.
inline std::vector<double> assay_profile(const AssayOptions& options, std::size_t type) {
    constexpr double highest_z = 2.7;                       // of a gene's log level, so that no one gene swamps a cell
    constexpr Variation by_type{.share = 0.25, .sd = 0.7};  // of the shared genes
    constexpr double marker_sd = 1.1;                       // of the log levels of a type's markers
    const std::size_t all_markers = options.types * options.markers;
    const double highest_level = std::exp(highest_z * options.gene_spread);

    const Random of_all_types(options.seed, AssayStream::genes);
    auto shared = log_normal_levels(options.genes - all_markers, options.gene_spread, of_all_types);
    for (double& level : shared) level = std::min(level, highest_level);
    vary(shared, by_type, Random(options.seed, AssayStream::type, type, 0));
    scale_to(shared, 1 - options.marker_share);

    auto markers = log_normal_levels(options.markers, marker_sd, Random(options.seed, AssayStream::type, type, 1));
    scale_to(markers, options.marker_share);

    std::vector<double> profile(options.genes);
    std::copy(markers.begin(), markers.end(), &profile[type * options.markers]);
    std::copy(shared.begin(), shared.end(), &profile[all_markers]);
    return profile;
}

/// What an assay's cells and molecules are picked from.
struct AssayPools {
    Picker types;
    std::vector<Picker> genes_of_type;
    Picker soup;  ///< the types by abundance and fragility
    Picker bulk;  ///< the types by abundance alone
};

inline AssayPools assay_pools(const AssayOptions& options) {
    constexpr Variation in_soup{.sd = 0.2};  // so that the soup is not exactly a mixture of the types
    const auto abundances = falling_abundances(options.types, options.spatial ? 1 : options.type_ratio);
    std::vector<Picker> genes_of_type;
    std::vector<double> soup(options.genes);
    std::vector<double> bulk(options.genes);
    for (std::size_t type = 0; type < options.types; ++type) {
        const auto profile = assay_profile(options, type);
        const double fragility = log_normal(fragility_sd, Random(options.seed, AssayStream::fragility, type));
        for (std::size_t gene = 0; gene < options.genes; ++gene) {
            soup[gene] += fragility * abundances[type] * profile[gene];
            bulk[gene] += abundances[type] * profile[gene];
        }
        genes_of_type.emplace_back(profile);
    }
    vary(soup, in_soup, Random(options.seed, AssayStream::soup));
    return {.types = Picker(abundances),
            .genes_of_type = std::move(genes_of_type),
            .soup = Picker(std::move(soup)),
            .bulk = Picker(std::move(bulk))};
}

/// The truth about one barcode, other than its counts.
struct AssayBarcode {
    std::size_t column = 0;  ///< on a square grid, which is filled row by row
    std::size_t row = 0;
    std::uint32_t well = 0;
    std::uint32_t type = 0;   ///< if it holds a cell
    std::uint32_t guest = 0;  ///< the type of a doublet's second cell, and otherwise `type` again
};

/// Draws an assay's barcodes, each from a stream of its own.
class AssaySampler {
public:
    explicit AssaySampler(const AssayOptions& options)
        : options_(options),
          pools_(assay_pools(options)),
          side_(static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(options.cells + options.empties))))),
          all_(options.genes),
          own_(options.genes) {}

    /// Appends all of a barcode's molecules to `counts`, and those of its own cells to `own`.
    AssayBarcode draw(std::size_t index, Csr<>& counts, Csr<>& own) {
        constexpr double load_sd = 0.3;  // of the log of a barcode's load
        Random random(options_.seed, AssayStream::barcode, index);
        AssayBarcode barcode{.column = index % side_, .row = index / side_};
        double load = options_.soup * log_normal(load_sd, random);
        if (options_.spatial) load *= load_in_column(barcode.column);
        if (options_.wells > 0) {
            barcode.well = static_cast<std::uint32_t>(random.below(options_.wells));
            load *= load_in_well(barcode.well);
        }
        double own_molecules = 0;
        if (index < options_.cells) {
            barcode.type = draw_type(index, random);
            barcode.guest = barcode.type;
            own_molecules += add_cell(barcode.type, random);
            const bool is_doublet = random.uniform() < options_.doublets;
            if (is_doublet) {
                barcode.guest = pools_.types.pick(random.bits());
                own_molecules += add_cell(barcode.guest, random);
            }
        }
        all_.add_from_pool(pools_.soup, load, random);
        all_.add_from_pool(pools_.bulk, options_.bulk * (own_molecules + load), random);
        all_.flush(counts);
        own_.flush(own);
        return barcode;
    }

private:
    /// The factor on the load, whose logarithm is a wave across the grid.
    double load_in_column(std::size_t column) const {
        constexpr double amplitude = 1.2;     // the crest has 11 times the load of the trough
        constexpr double radians_across = 5;  // most of one wave, so that both are on the grid
        const double angle = radians_across * static_cast<double>(column) / static_cast<double>(side_);
        return std::exp(amplitude * std::sin(angle));
    }

    /// The factor on the load that all barcodes of a well share.
    double load_in_well(std::uint32_t well) const {
        constexpr double well_sd = 0.7;  // of its logarithm
        return log_normal(well_sd, Random(options_.seed, AssayStream::well, well));
    }

    std::uint32_t draw_type(std::size_t cell, Random& random) const {
        constexpr double banded_share = 0.8;  // of a spatial assay's cells; the others are of any type
        if (options_.spatial) {
            const bool is_banded = random.uniform() < banded_share;
            if (is_banded) return static_cast<std::uint32_t>(cell * options_.types / options_.cells);
        }
        return pools_.types.pick(random.bits());
    }

    /// Adds one cell to both tallies, and returns the number of its molecules.
    double add_cell(std::uint32_t type, Random& random) {
        const Picker& genes = pools_.genes_of_type[type];
        const std::uint64_t cell_key = random.bits();
        const double mean_candidates = highest_noise * options_.depth * log_normal(cell_size_sd, random);
        const std::uint64_t candidates = random.poisson(mean_candidates);
        std::uint64_t molecules = 0;
        for (std::uint64_t i = 0; i < candidates; ++i) {
            const Candidate candidate = draw_candidate(genes, cell_key, random);
            const bool kept = candidate.lot < candidate.noise;
            all_.add_if(kept, candidate.gene);
            own_.add_if(kept, candidate.gene);
            molecules += kept;
        }
        return static_cast<double>(molecules);
    }

    AssayOptions options_;
    AssayPools pools_;
    std::size_t side_;  // of the grid
    MoleculeTally all_;
    MoleculeTally own_;
};

}  // namespace limpid::simulate::detail
