#pragma once

// What a caller tells `sweep::fit`: how to work, and what is already known of the sample.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <limpid/core/memory.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/doublets/options.hpp>
#include <limpid/sweep/anchored/anchored.hpp>
#include <limpid/sweep/call_cells.hpp>
#include <limpid/sweep/labels/cluster_cells.hpp>
#include <limpid/sweep/published.hpp>

namespace limpid::sweep {

/// How the amount of contamination is found. Both fit the same mixture.
enum class Estimator {
    anchored,   ///< from the genes that each type lacks, and from the empty droplets
    published,  ///< by CellSweep's EM, which harms a type that resembles the soup
};

/// The settings of `sweep::fit`.
struct Options {
    Estimator estimator = Estimator::anchored;
    bool fractional = false;      ///< give expected counts, even where the input is whole
    std::size_t sketch = 30'000;  ///< the most cells that shape the profiles; the published estimator takes all
    CallOptions calling = {};
    ClusterOptions clustering = {};
    doublets::Options doublets = {};  ///< its sketch is a part of the one above
    AnchoredOptions anchored = {};
    PublishedOptions published = {};
    std::uint64_t seed = default_seed;  ///< takes the place of those in `calling`, `clustering` and `doublets`
    double memory = usable_memory();    ///< in bytes; too little is refused, and it never changes the result
    ProgressCallback progress = {};
};

/// Calls `visit(name, field, meaning)` for each number that users may set.
template <class AnyOptions, class Visit>
void for_each_field(AnyOptions& o,
                    const Visit& visit) requires std::is_same_v<std::remove_const_t<AnyOptions>, Options> {
    visit("sweep-sketch", o.sketch, "the most cells that shape the profiles");
    visit("false-discovery", o.calling.false_discovery, "rate among the barcodes tested against the ambient profile");
    visit("label-genes", o.clustering.genes, "variable genes for finding labels");
    visit("label-components", o.clustering.components, "principal components for finding labels");
    visit("label-neighbours", o.clustering.neighbours, "neighbours for finding labels");
    visit("label-resolution", o.clustering.resolution, "Louvain's resolution for finding labels");
    visit("most-labels", o.clustering.most_clusters, "the most labels to find");
    visit("doublet-sketch", o.doublets.sketch, "the most cells that doublet scores are learnt from");
    visit("doublet-genes", o.doublets.genes, "variable genes for finding doublets");
    visit("anchored-tolerance", o.anchored.tolerance, "L1 change of a profile at which the default EM stops");
    visit("anchored-iterations", o.anchored.most_iterations, "the most iterations of the default EM");
    visit("first-alpha", o.published.first_alpha, "published: every cell's starting alpha");
    visit("most-alpha", o.published.most_alpha, "published: the cap on alpha during burn-in");
    visit("beta-prior", o.published.beta_prior, "published: the mode of beta's prior");
    visit("beta-prior-weight", o.published.beta_prior_weight,
          "published: that prior's weight, as a share of all counts");
    visit("pseudocount", o.published.pseudocount, "published: molecules spread over each profile");
    visit("repulsion", o.published.repulsion, "published: how hard profiles are pushed from the soup");
    visit("published-tolerance", o.published.tolerance, "published: the change at which the EM stops");
    visit("burn-in", o.published.most_burn_in, "published: the most iterations of burn-in");
    visit("published-iterations", o.published.most_iterations, "published: the most iterations");
}

/// What the caller knows of the barcodes. Each list may be left empty.
struct Known {
    std::vector<std::uint8_t> is_cell = {};       ///< of each barcode; the others are left out
    std::vector<std::uint32_t> labels = {};       ///< each barcode's type, from 0; no_type where there is none
    std::vector<std::uint32_t> load_groups = {};  ///< likewise its well or patch (see `patches`), which shares a load
    bool may_add_cells = false;  ///< `is_cell` holds another tool's calls, which limpid's confident ones join
};

}  // namespace limpid::sweep
