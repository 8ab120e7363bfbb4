#pragma once

// What a simulated study expects of each gene in each type and batch.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>

namespace limpid::simulate {

struct StudyOptions {
    std::size_t cells = 5'000;  ///< in all, dealt evenly to the batches
    std::size_t genes = 20'000;
    std::size_t batches = 3;
    std::size_t types = 8;          ///< common types, each 0.8 times as plentiful as the one before
    std::size_t rare_types = 0;     ///< further types, each with `rare_share` of the cells
    std::size_t private_types = 0;  ///< further types, each with `private_share` of one batch and absent from the rest
    double rare_share = 0.001;
    double private_share = 0.15;     ///< 1 makes a batch of that type alone
    double depth = 1'800;            ///< a cell's median molecules; about 1,000 of 20,000 genes are then detected
    double batch_effect = 0.5;       ///< sd of a gene's log fold change in a batch
    double type_batch_effect = 0.2;  ///< sd of the further change that differs between types
    double mix_spread = 0.3;         ///< sd of a common type's log abundance between batches
    std::size_t empties = 0;         ///< empty droplets in all; with any, cells get soup too
    double soup = 0.08;              ///< a droplet's typical ambient molecules, as a share of `depth`
    double doublets = 0;             ///< share of cells' droplets that hold a second cell
    std::uint64_t seed = default_seed;

    std::size_t all_types() const { return types + rare_types + private_types; }
};

namespace detail {

inline void check(const StudyOptions& o) {
    constexpr std::size_t most_barcodes = 100'000'000, most_genes = 1'000'000, most_groups = 1'000;
    require(o.cells >= 1 && o.cells <= most_barcodes && o.empties <= most_barcodes, "a simulated study has 1 to ",
            most_barcodes, " cells, and at most as many empty droplets");
    require(o.batches >= 1 && o.batches <= std::min(o.cells, most_groups), "a simulated study has 1 to ", most_groups,
            " batches, and no more than it has cells");
    require(o.types >= 1 && o.types <= most_groups && o.rare_types <= most_groups && o.private_types <= o.batches,
            "a simulated study has 1 to ", most_groups, " types, and at most one private type a batch");
    require(o.genes >= 20 + 4 * o.all_types() && o.genes <= most_genes, "a study of ", o.all_types(), " types needs ",
            20 + 4 * o.all_types(), " to ", most_genes, " genes");
    require(o.genes * o.batches * o.all_types() <= 400'000'000, "genes x batches x types may be at most 400 million");
    require(o.depth >= 1 && o.depth <= 1e7, "the depth must lie between 1 and 10 million molecules");
    for (const double share : {o.rare_share * static_cast<double>(o.rare_types), o.private_share, o.doublets, o.soup})
        require(share >= 0 && share <= 1, "shares (rare, private, doublets, soup) must lie between 0 and 1");
    for (const double spread : {o.batch_effect, o.type_batch_effect, o.mix_spread})
        require(spread >= 0 && spread <= 5, "batch effects and the spread of mixes must lie between 0 and 5");
}

inline void scale_to(std::vector<double>& values, double total) {
    const double factor = total / std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value *= factor;
}

/// Multiplies a random `share` of the values by log-normal factors.
inline void perturb(std::vector<double>& values, double share, double sd, Random random) {
    for (double& value : values) value *= random.uniform() < share ? std::exp(sd * random.normal()) : 1;
}

}  // namespace detail

/// The first 13 genes stand for the mitochondrial ones; each type's markers come next.
class StudyModel {
public:
    static constexpr std::size_t mitochondrial_genes = 13;
    static constexpr std::size_t programs = 4;  ///< continuous states that every type has, such as the cell cycle

    struct Response {
        std::uint32_t program = 0;
        float loading = 0;  ///< the gene's mean is multiplied by 1 + loading * state, with the state in [-1, 1]
    };

    explicit StudyModel(const StudyOptions& options) : options_(options) {
        detail::check(options);
        markers_ = std::min<std::size_t>(30, (options.genes - mitochondrial_genes) / (4 * options.all_types()));
        const auto base = base_profile();
        for (std::size_t type = 0; type < options.all_types(); ++type) profiles_.push_back(type_profile(base, type));
        Random random = stream(Stream::programs);
        responses_.resize(options.genes);
        for (Response& response : responses_) {
            if (random.uniform() < 0.15)
                response = {static_cast<std::uint32_t>(random.below(programs)), random.uniform() < 0.5 ? -0.7F : 0.7F};
        }
    }

    enum class Stream { base, lineage, type, programs, batch, type_batch, mix, depth, size, soup, droplet, molecules };
    Random stream(Stream name, std::size_t first = 0, std::size_t second = 0) const {
        return Random(options_.seed, name, first, second);
    }

    const StudyOptions& options() const { return options_; }
    const std::vector<Response>& responses() const { return responses_; }

    /// The only type that expresses a gene; `all_types()` or more for a shared gene.
    std::size_t marker_of(std::size_t gene) const {
        return gene < mitochondrial_genes ? options_.all_types() : (gene - mitochondrial_genes) / markers_;
    }

    /// Each gene's share of a type's molecules, free of any batch effect.
    const std::vector<double>& profile(std::size_t type) const { return profiles_[type]; }

    std::vector<double> profile(std::size_t type, std::size_t batch) const {
        auto shares = profiles_[type];
        detail::perturb(shares, 1, options_.batch_effect, stream(Stream::batch, batch));
        detail::perturb(shares, 1, options_.type_batch_effect, stream(Stream::type_batch, batch, type));
        detail::scale_to(shares, 1);
        return shares;
    }

    /// Each type's share of a batch. Private types belong to the last batches.
    std::vector<double> mix(std::size_t batch) const {
        const StudyOptions& o = options_;
        std::vector<double> shares(o.types);
        for (std::size_t type = 0; type < o.types; ++type) shares[type] = std::pow(0.8, type);
        detail::perturb(shares, 1, o.mix_spread, stream(Stream::mix, batch));
        detail::scale_to(shares, 1 - o.rare_share * static_cast<double>(o.rare_types));
        shares.resize(o.types + o.rare_types, o.rare_share);
        shares.resize(o.all_types());
        if (const std::size_t from_end = o.batches - 1 - batch; from_end < o.private_types) {
            detail::scale_to(shares, 1 - o.private_share);
            shares[o.types + o.rare_types + from_end] = o.private_share;
        }
        return shares;
    }

private:
    std::vector<double> base_profile() const {
        std::vector<double> base(options_.genes);
        Random random = stream(Stream::base);
        for (std::size_t gene = 0; gene < base.size(); ++gene) {
            const double level = std::exp(std::min(2 * random.normal(), 5.5));
            const bool silent = marker_of(gene) < options_.all_types() || random.uniform() < 0.25;
            base[gene] = silent ? 0 : level;
        }
        detail::scale_to(base, 0.95);
        std::fill_n(base.begin(), mitochondrial_genes, 0.05 / mitochondrial_genes);
        return base;
    }

    /// Common types come in pairs of one lineage, which differ less from each other than from the rest.
    std::vector<double> type_profile(std::vector<double> shares, std::size_t type) const {
        constexpr double marker_share = 0.05;
        detail::perturb(shares, 0.25, 0.8, stream(Stream::lineage, type < options_.types ? type / 2 : type));
        detail::perturb(shares, 0.1, 0.6, stream(Stream::type, type));
        detail::scale_to(shares, 1 - marker_share);
        std::vector<double> own(markers_, 1);
        detail::perturb(own, 1, 1, stream(Stream::type, type, 1));
        detail::scale_to(own, marker_share);
        std::copy(own.begin(), own.end(), shares.data() + mitochondrial_genes + type * markers_);
        return shares;
    }

    StudyOptions options_;
    std::size_t markers_ = 0;
    std::vector<std::vector<double>> profiles_;
    std::vector<Response> responses_;
};

}  // namespace limpid::simulate
