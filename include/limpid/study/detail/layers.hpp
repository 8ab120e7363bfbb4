#pragma once

// The layers that a model can decode: their names, and the lazy matrices of their values.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/decode.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study::detail {

/// What a layer holds, and where a result keeps it.
struct Layer {
    cardec::Quantity quantity;
    std::string key;  ///< in the result's `layers`
};

inline Layer layer_named(const std::string& name) {
    if (name == "counts") return {cardec::Quantity::counts, "denoised_counts"};
    if (name == "zscores") return {cardec::Quantity::zscores, "denoised_zscores"};
    if (name == "dispersions") return {cardec::Quantity::dispersions, "dispersions"};
    throw InputError(
        fmt::format("there is no layer {}; choose among counts, zscores and dispersions, or none", io::shown(name)));
}

/// All that decoding needs of the cells.
struct CellsToDecode {
    io::LazyArray embedding;
    std::vector<double> size_factors;
    std::optional<AnyCounts> observed;      ///< with the model's genes
    std::vector<std::uint32_t> batch = {};  ///< of each cell in the model, or no_label

    /// Fills `out` with the values of the cells from `first` on.
    void decode(const cardec::Decoder<float>& decoder, std::size_t first, View<float> out) const {
        const std::size_t last = first + out.rows;
        const auto block = observed ? std::optional(observed->block(first, last)) : std::nullopt;
        decoder(embedding.rows(first, last), &size_factors[first], block ? &*block : nullptr, out,
                std::span(batch).subspan(first, out.rows));
    }
};

/// The named layers of some of the model's genes. They share the cells, and need the model no longer.
inline std::map<std::string, io::DenseLayer> decoded_layers(const Model& model, const std::vector<std::string>& names,
                                                            std::span<const std::uint32_t> genes, CellsToDecode cells) {
    const auto shared = std::make_shared<const CellsToDecode>(std::move(cells));
    std::map<std::string, io::DenseLayer> layers;
    for (const std::string& name : names) {
        const Layer layer = layer_named(name);
        const auto decoder = std::make_shared<const cardec::Decoder<float>>(model, layer.quantity, genes);
        layers[layer.key] = [shared, decoder](std::size_t first, View<float> out) {
            shared->decode(*decoder, first, out);
        };
    }
    return layers;
}

}  // namespace limpid::study::detail
