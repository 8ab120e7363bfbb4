#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/cardec/count_model.hpp>
#include <limpid/correct/correction.hpp>

namespace limpid::cardec {

/// A fit: all that is needed to embed, cluster and decode any cell. A cell's scaled genes are first projected onto the
/// principal axes and the encoders' first layers, side by side; offsets are stored in that narrow space.
template <class T>
struct Model {
    std::vector<T> gene_shares;  ///< of each input gene in the molecules that size factors count; -1 if not counted
    double median_total = 1;
    std::array<std::vector<std::uint32_t>, 2> genes;  ///< of each branch
    std::array<GeneScaling<T>, 2> scaling;
    /// LVGs that some panel lacked, by their place in the branch. The encoder ignores them, and their z-scores come
    /// from their denoised counts.
    std::vector<std::uint32_t> partial;

    bool scaled_within_batches = false;
    double clip = 0, ridge = 1;
    double radius = 0;  ///< 0 if cells are not scaled to one length
    Matrix<T> axes;     ///< HVGs x dimensions
    StateFinder<T> finder;
    Matrix<T> offsets;      ///< (batches * states) x projected width, the data's centre included
    Matrix<T> state_means;  ///< states x projected width, about that centre
    std::vector<T> centre;

    Autoencoder<T> network;
    std::array<CountModel<T>, 2> count_models;  ///< without genes in an embedding-only fit

    std::vector<std::string> gene_ids, gene_symbols, batch_names;  ///< the caller's own; may be empty

    std::size_t n_genes() const { return gene_shares.size(); }
    std::size_t n_batches() const { return n_rows(finder.shifts); }
    std::size_t dimensions() const { return network.shape.dimensions; }
    bool can_decode() const { return count_models[hvg].genes() > 0; }

    /// Where a branch's hidden units start in the projection; the branch after the last gives its width.
    std::size_t projection_start(std::size_t branch) const {
        return dimensions() + (branch > hvg ? network.shape.encoder_hidden[hvg] : 0) +
               (branch > lvg ? network.shape.encoder_hidden[lvg] : 0);
    }
    std::size_t projection_width() const { return projection_start(network.n_branches()); }
};

}  // namespace limpid::cardec
