#pragma once

// The ways in which a Decoder reads some genes of one branch from an embedding. Each copies the weights of its
// `places` in the branch. `units` gives some cells' hidden units, and `read` sets a tile of the genes from those.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/model.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec::detail {

/// From the leading columns of the embedding, as many as `hidden` reads.
template <class T>
Matrix<T> hidden_units(const nn::Mlp& hidden, const nn::Parameters<T>& parameters, In<T> embedding) {
    require(embedding.cols >= hidden.inputs(), "the embedding is narrower than the model's");
    auto units = uninitialised<T>(embedding.rows, hidden.outputs());
    hidden.predict(parameters, embedding.col_range(0, hidden.inputs()), units);
    return units;
}

/// Z-scores, by the autoencoder's own decoder.
template <class T>
struct ZscoreReadout {
    nn::Parameters<T> weights;
    nn::Mlp decoder;
    nn::WideOutput output;

    ZscoreReadout(const Model<T>& model, std::size_t branch, std::span<const std::uint32_t> places)
        : decoder(model.network.branches[branch].decoder.copied(model.network.parameters, weights)),
          output(model.network.branches[branch].output.copied(model.network.parameters, weights, places)) {}

    Matrix<T> units(In<T> embedding) const { return hidden_units(decoder, weights, embedding); }

    void read(nn::Tile tile, In<T> units, const double* /*size_factors*/, View<T> out) const {
        output.forward(weights, tile, units, out);
    }
};

/// What the two readouts of a count model share.
template <class T>
struct CountReadout {
    CountModel<T> net;

    CountReadout(const Model<T>& model, std::size_t branch, std::span<const std::uint32_t> places)
        : net(model.count_models[branch], places) {}

    Matrix<T> units(In<T> embedding) const { return hidden_units(net.hidden, net.parameters, embedding); }
};

template <class T>
struct MeanReadout : CountReadout<T> {
    using CountReadout<T>::CountReadout;

    void read(nn::Tile tile, In<T> units, const double* size_factors, View<T> out) const {
        this->net.log_means(tile, units, size_factors, out);
        for (std::size_t i = 0; i < out.rows; ++i) exp_each(out[i], out.cols);
    }
};

template <class T>
struct DispersionReadout : CountReadout<T> {
    using CountReadout<T>::CountReadout;

    void read(nn::Tile tile, In<T> units, const double* /*size_factors*/, View<T> out) const {
        auto unused_slopes = uninitialised<T>(out.rows, out.cols);
        this->net.dispersions(tile, units, out, unused_slopes);
    }
};

/// Z-scores of the means at a size factor of 1, for the genes that the autoencoder ignores.
template <class T>
struct ScaledMeanReadout {
    MeanReadout<T> means;
    std::vector<T> factors;
    std::vector<T> centres;

    ScaledMeanReadout(const Model<T>& model, std::size_t branch, std::span<const std::uint32_t> places)
        : means(model, branch, places) {
        const GeneScaling<T>& scaling = model.scaling.of_branch[branch];
        for (const auto place : places) {
            factors.push_back(scaling.factor(0, place));
            centres.push_back(scaling.centre(0, place));
        }
    }

    Matrix<T> units(In<T> embedding) const { return means.units(embedding); }

    void read(nn::Tile tile, In<T> units, const double* /*size_factors*/, View<T> out) const {
        const std::vector<double> typical_size(out.rows, 1);
        means.read(tile, units, typical_size.data(), out);
        for (std::size_t i = 0; i < out.rows; ++i) {
            for (std::size_t j = 0; j < out.cols; ++j) {
                out[i][j] = std::log1p(out[i][j]) * factors[tile.first + j] - centres[tile.first + j];
            }
        }
    }
};

}  // namespace limpid::cardec::detail
