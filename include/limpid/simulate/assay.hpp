#pragma once

// One raw sample of a chosen assay, with its true counts, for testing ambient removal.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/simulate/molecules.hpp>
#include <limpid/simulate/study_model.hpp>

namespace limpid::simulate {

struct AssayOptions {
    std::size_t genes = 10'000, cells = 2'000, empties = 20'000, types = 6;
    std::size_t markers = 40;   ///< genes that one type alone has, for each type
    double marker_share = 0.1;  ///< of a cell's molecules
    double gene_spread = 2;     ///< sd of the genes' log levels
    double type_ratio = 0.7;    ///< each type is this much as plentiful as the one before
    double depth = 3'000;       ///< a cell's median molecules
    double soup = 200;          ///< a barcode's median ambient molecules
    double bulk = 0.01;         ///< share swapped in from the whole library
    double doublets = 0;
    std::size_t wells = 0;  ///< that barcodes come from, each with a load of its own
    bool spatial = false;   ///< barcodes lie on a grid, types in bands, and the load follows position
    std::uint64_t seed = default_seed;

    static AssayOptions plate() { return {.cells = 600, .empties = 0, .depth = 80'000, .soup = 2'500}; }
    static AssayOptions atac() {
        return {.genes = 200'000,
                .cells = 1'500,
                .markers = 4'000,
                .marker_share = 0.25,
                .gene_spread = 1,
                .depth = 8'000,
                .soup = 600};
    }
    static AssayOptions visium_hd() {
        return {.cells = 20'000, .empties = 5'000, .marker_share = 0.2, .depth = 300, .soup = 30, .spatial = true};
    }
    static AssayOptions combinatorial() {
        return {.cells = 4'000, .depth = 2'000, .soup = 100, .bulk = 0.02, .wells = 48};
    }
};

/// The cells come first, then the empty barcodes.
struct Assay {
    Csr<> counts, own;
    std::vector<std::uint32_t> types, guests;  ///< of the cells; a singlet is its own guest
    std::vector<std::uint32_t> wells;
    Matrix<float> places;  ///< barcodes x 2

    explicit Assay(const AssayOptions& o = {})
        : counts{.width = o.genes}, own{.width = o.genes}, places(zeros<float>(o.cells + o.empties, 2)) {
        detail::require(o.cells > 0 && o.types > 0 && o.genes > o.types * o.markers && o.markers > 0,
                        "an assay needs cells, types, and more genes than markers");
        std::vector<double> shares, soup(o.genes), pooled(o.genes);
        std::vector<GenePicker> profiles;
        for (std::size_t k = 0; k < o.types; ++k) {
            const auto profile = type_profile(o, k);
            const double share = shares.emplace_back(o.spatial ? 1 : std::pow(o.type_ratio, k)),
                         fragility = std::exp(0.5 * Random(o.seed, 2, k).normal());
            for (std::size_t g = 0; g < o.genes; ++g)
                pooled[g] += share * profile[g], soup[g] += fragility * share * profile[g];
            profiles.emplace_back(profile);
        }
        detail::perturb(soup, 1, 0.2, Random(o.seed, 3));
        const GenePicker mix(shares), ambient(soup), bulk(pooled);
        MoleculeTally all(o.genes), true_part(o.genes);
        const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(n_rows(places)))));
        for (std::size_t i = 0; i < n_rows(places); ++i) {
            Random random(o.seed, 4, i);
            const std::size_t row = i / side;
            view(places)[i][0] = static_cast<float>(i % side), view(places)[i][1] = static_cast<float>(row);
            double molecules = 0, load = o.soup * std::exp(0.3 * random.normal());
            if (o.spatial)
                load *= std::exp(1.2 * std::sin(5.0 * static_cast<double>(i % side) / static_cast<double>(side)));
            if (o.wells > 0)
                load *= std::exp(0.7 * Random(o.seed, 5, wells.emplace_back(random.below(o.wells))).normal());
            const auto add_cell = [&](std::uint32_t type) {
                const std::uint64_t noise = random.bits();
                for (auto left = random.poisson(2 * o.depth * std::exp(0.35 * random.normal())); left > 0; --left) {
                    const std::uint64_t bits = random.bits();
                    const std::uint32_t gene = profiles[type].pick(bits);
                    const bool kept =
                        bits >> 40 < detail::scramble(noise + gene) >> 40;  // each gene is thinned at a rate of its own
                    all.add(gene, kept), true_part.add(gene, kept), molecules += kept;
                }
                return type;
            };
            if (i < o.cells) {
                types.push_back(
                    add_cell(o.spatial && random.uniform() < 0.8 ? i * o.types / o.cells : mix.pick(random.bits())));
                guests.push_back(random.uniform() < o.doublets ? add_cell(mix.pick(random.bits())) : types.back());
            }
            for (auto left = random.poisson(load); left > 0; --left) all.add(ambient.pick(random.bits()));
            for (auto left = random.poisson(o.bulk * (molecules + load)); left > 0; --left)
                all.add(bulk.pick(random.bits()));
            all.flush(counts), true_part.flush(own);
        }
    }

private:
    /// Type k's markers are the k-th run of genes.
    static std::vector<double> type_profile(const AssayOptions& o, std::size_t k) {
        std::vector<double> shared(o.genes - o.types * o.markers, 1), markers(o.markers, 1),
            profile(o.types * o.markers);
        detail::perturb(shared, 1, o.gene_spread, Random(o.seed, 0));
        for (double& level : shared) level = std::min(level, std::exp(2.7 * o.gene_spread));
        detail::perturb(shared, 0.25, 0.7, Random(o.seed, 1, k, 0));
        detail::perturb(markers, 1, 1.1, Random(o.seed, 1, k, 1));
        detail::scale_to(shared, 1 - o.marker_share), detail::scale_to(markers, o.marker_share);
        std::copy(markers.begin(), markers.end(), &profile[k * o.markers]);
        profile.insert(profile.end(), shared.begin(), shared.end());
        return profile;
    }
};

}  // namespace limpid::simulate
