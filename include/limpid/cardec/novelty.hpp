#pragma once

// Whether a model has seen a cell's like. The embedding cannot tell: a new type's genes need not be among its axes, and
// correction draws the type towards a known one. So a batch's cells are put into small sets, whose summed counts have
// little noise, and each set is compared gene by gene with the profiles that the model keeps of its training cells.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/panels.hpp>
#include <limpid/cardec/detail/profiles.hpp>
#include <limpid/cardec/detail/set_classifier.hpp>
#include <limpid/cardec/detail/set_gaps.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/random.hpp>

namespace limpid::cardec {

/// What is known of the batch whose novelty is asked for.
struct NoveltyOptions {
    std::span<const std::uint8_t> measured = {};  ///< as for `embed`
    bool joined = true;  ///< what `add_batch` returned. If false, nothing that sets the batch apart is put down to it
    std::uint64_t seed = default_seed;
};

namespace detail {

/// The genes that are plentiful on either side, of those that the model counts and the `cells` measure.
template <class T>
std::vector<std::uint32_t> genes_to_compare(const Model<T>& model, const AnyCounts& cells,
                                            std::span<const std::uint8_t> measured) {
    constexpr std::size_t most_genes = 2500;  // the others are too faint to tell in a small set
    std::vector<double> shares = sum_over_cells(cells, cells.n_genes(), add_counts);
    const double total = std::max(sum_of(shares.data(), shares.size()), 1.0);
    for (std::size_t g = 0; g < shares.size(); ++g) {
        const bool on_both = model.gene_shares[g] >= 0 && is_measured(measured, g);
        shares[g] = on_both ? shares[g] / total + model.gene_shares[g] : 0;
    }
    return highest_genes(shares, most_genes);
}

/// The model's profiles in the `genes`. One that they leave out has its mean share in each, and no count is 0.
template <class T>
Matrix<float> known_counts(const Model<T>& model, const std::vector<std::uint32_t>& genes) {
    constexpr double prior_molecules = 200;  // of the mean cell, which steady the profile of a few shallow ones
    constexpr double trace = 0.1;            // for a gene that the model never saw
    const Profiles<T>& profiles = model.profiles;
    const std::vector<T> shares = take(model.gene_shares, profiles.genes);
    const double share_stored = sum_of(shares.data(), shares.size());
    const auto columns = columns_of(profiles.genes, model.n_genes());
    auto known = uninitialised<float>(n_rows(profiles.counts), genes.size());
    for (std::size_t k = 0; k < n_rows(known); ++k) {
        const double molecules = sum_of(view(profiles.counts)[k], shares.size()) / share_stored;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const double share = model.gene_shares[genes[j]];
            const std::uint32_t column = columns[genes[j]];
            const double count = column == no_column ? molecules * share : profiles.counts(k, column);
            known(k, j) = static_cast<float>(count + prior_molecules * share + trace);
        }
    }
    return known;
}

/// The set of each of the `cells`. The sets start from the `embedding` of those that are `sampled`, whose counts are
/// the `sample`, and are then sorted again by their counts, which show what the embedding does not.
template <class T>
Partition sets_of_like_cells(const AnyCounts& cells, const std::vector<std::uint32_t>& sampled, const AnyCounts& sample,
                             In<T> embedding, std::uint64_t seed) {
    // Larger sets have less noise, and more often hide a few new cells among known ones.
    constexpr std::size_t cells_per_set = 50;
    constexpr std::size_t most_sets = 100;
    constexpr std::size_t sets_in_small_batch = 16;
    constexpr std::size_t fewest_cells = 8;
    const std::size_t n = sampled.size();
    const std::size_t count = std::clamp(n / cells_per_set, std::min(sets_in_small_batch, n / fewest_cells), most_sets);
    const Partition first = near_sets<T>(embedding, count, seed);
    const Partition second = numbered_by_size(SetClassifier(sample, first).classify(sample, first.labels));
    std::vector<std::uint32_t> own(cells.n_cells(), no_label);
    for (std::size_t i = 0; i < n; ++i) own[sampled[i]] = second.labels[i];
    return {SetClassifier(sample, second).classify(cells, own), second.count};
}

/// Each set's gap over the widest that known cells are taken to have. That grows with the batch's usual gap, and with
/// the `spacing` of the training cells' own profiles. It fits the factors of a batch that has `joined`.
inline std::vector<float> novelty_of_sets(SetGaps gaps, double spacing, bool joined) {
    constexpr int rounds = 2;        // more would let the factors settle on the batch's largest type
    constexpr double least = 0.25;   // trades a known type's near relatives against its own states
    constexpr double spread = 1.5;   // since some types vary more than the usual one
    constexpr double assumed = 0.4;  // the usual gap of a mild batch effect, where the batch cannot show its own
    for (int round = 0; joined && round < rounds; ++round) gaps.refit_factors();
    const double usual = joined ? gaps.usual_gap(assumed) : assumed;
    return vector_of<float>(as_array(gaps.gaps()) / (least + spread * std::max(spacing, usual)));
}

}  // namespace detail

/// For each cell of one batch, how far its like cells lie from all that the model saw, where above 1 is novel. `counts`
/// has the model's genes, and `embedding` is what `embed` made of them. A model without profiles, as one of format 1
/// is, gives NaN.
template <class T>
std::vector<float> novelty(const Model<T>& model, const AnyCounts& counts, In<T> embedding,
                           const NoveltyOptions& options = {}) {
    using namespace detail;
    constexpr std::size_t most_cells = 10'000;  // that the sets are made of; trades time against rare new types
    require(has_genes_of(model, counts, options.measured) && embedding.rows == counts.n_cells() &&
                embedding.cols >= model.dimensions(),
            "novelty needs counts of the model's ", model.n_genes(), " genes, and the embedding of each cell");
    const auto unknown = [&] { return std::vector<float>(counts.n_cells(), NAN); };
    if (!model.can_tell_novelty() || counts.n_cells() == 0) return unknown();

    const SerialBlas serial;
    const auto sampled = Random(options.seed).sample(counts.n_cells(), most_cells);
    const AnyCounts whole_sample = select_cells(checked(counts), sampled);
    const auto genes = genes_to_compare(model, whole_sample, options.measured);
    if (genes.empty()) return unknown();
    const AnyCounts compared = map_genes(checked(counts), columns_of(genes, counts.n_genes()), genes.size());
    const AnyCounts sample = held_in_memory(select_cells(compared, sampled));
    const Matrix<T> points = take_rows<T>(embedding.col_range(0, model.dimensions()), sampled);
    const Partition sets = sets_of_like_cells<T>(compared, sampled, sample, points, options.seed);

    constexpr std::size_t sets_for_factors = 4;  // the factors of fewer would take up a new type too
    const bool fits_factors = options.joined && sets.count >= sets_for_factors;
    const Partition in_sample{take(sets.labels, sampled), sets.count};
    const Matrix<float> known = known_counts(model, genes);
    SetGaps gaps(summed_sets<float>(sample, in_sample, summing_weights(whole_sample)),
                 label_sizes(in_sample.labels, sets.count), known);
    return take(novelty_of_sets(std::move(gaps), spacing_of(known), fits_factors), sets.labels);
}

}  // namespace limpid::cardec
