#pragma once

// A fit: all that is needed to embed, cluster and decode any cell. A cell goes through it as
//   counts -> scaled genes -> projection -> corrected projection -> embedding -> clusters and denoised values.
// The projection is onto the principal axes and the encoders' first layers, side by side, so that the offsets are
// stored in that narrow space and not for every gene.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/cardec/calibration.hpp>
#include <limpid/cardec/count_model.hpp>
#include <limpid/cardec/gain.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/correct/corrector.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec {

/// How the genes' log-normalised counts become z-scores.
template <class T>
struct Scaling {
    std::array<GeneScaling<T>, 2> of_branch;
    bool within_batches = false;  ///< if so, each has a row for each batch
    double clip = 0;              ///< as in Options
};

/// The summed counts of sets of like training cells, by which `novelty` knows what the model has seen.
template <class T>
struct Profiles {
    std::vector<std::uint32_t> genes;  ///< those that are plentiful in any set
    Matrix<T> counts = {};             ///< sets x those genes
};

/// An optional part of a stored model, as bytes (detail/model_sections.hpp).
struct Section {
    std::string name;
    bool essential = false;        ///< whether a reader that does not know it must refuse the model
    std::size_t scalar_width = 0;  ///< of its lists and matrices of reals
    std::vector<std::uint8_t> bytes = {};
};

/// What `Fit` makes, `save` stores, and `embed`, `add_batch` and `Decoder` use.
template <class T>
struct Model {
    // The genes
    std::vector<T> gene_shares;  ///< of each input gene in the molecules that size factors count; -1 if not counted
    double median_total = 1;     ///< those molecules, in a cell whose size factor is 1
    std::array<std::vector<std::uint32_t>, 2> genes;  ///< of each branch
    /// LVGs that many cells lacked, by their place in the branch. The encoder ignores them, and their z-scores come
    /// from their denoised counts.
    std::vector<std::uint32_t> partial;
    Scaling<T> scaling;

    // The correction
    Matrix<T> axes;                    ///< HVGs x dimensions: the principal axes, on which cells find their states
    correct::Corrector<T> correction;  ///< of projected cells
    /// States x HVGs: the rates that a new batch's boosts raise it to. Without them it gets no boosts.
    Matrix<T> state_rates = {};
    /// As in Design. A batch that was added later may have no_label, or lie past the end: its condition is unknown.
    std::vector<std::uint32_t> condition;

    // The networks
    Gain gain;  ///< of corrected cells
    Autoencoder<T> network;
    std::vector<CountModel<T>> count_models;  ///< one for each branch, or none in an embedding-only fit
    Calibration<T> calibration;               ///< of their means

    Profiles<T> profiles;  ///< none in a model of format 1

    // The caller's own names, which may be left empty
    std::vector<std::string> gene_ids;
    std::vector<std::string> gene_symbols;
    std::vector<std::string> batch_names;
    std::vector<std::string> condition_names;  ///< in the order of their numbers

    std::vector<Section> carried;  ///< what a later version stored: unused here, and saved again as it was

    std::size_t n_genes() const { return gene_shares.size(); }
    std::size_t n_batches() const { return correction.n_batches(); }
    std::size_t dimensions() const { return network.shape.dimensions; }
    bool can_tell_novelty() const { return !profiles.genes.empty(); }
    bool can_decode() const { return !count_models.empty(); }

    /// That of a batch, or no_label if it is unknown.
    std::uint32_t condition_of(std::size_t batch) const {
        return batch < condition.size() ? condition[batch] : detail::no_label;
    }

    /// The HVGs, and then the LVGs.
    std::vector<std::uint32_t> modelled_genes() const {
        std::vector<std::uint32_t> both = genes[hvg];
        both.insert(both.end(), genes[lvg].begin(), genes[lvg].end());
        return both;
    }

    /// Where a branch's genes start among those.
    std::size_t first_modelled(std::size_t branch) const { return branch == hvg ? 0 : genes[hvg].size(); }

    /// Where a branch's hidden units start in the projection.
    std::size_t projection_start(std::size_t branch) const {
        std::size_t start = dimensions();
        for (std::size_t before = 0; before < branch; ++before) start += network.shape.branches[before].encoder_units;
        return start;
    }

    std::size_t projection_width() const { return projection_start(network.n_branches()); }
};

}  // namespace limpid::cardec
