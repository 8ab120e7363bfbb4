#pragma once

// A model as bytes: a signature, the format version, the scalar's width, the fields in the order of `archive`, the
// optional sections, and a checksum. Numbers are little-endian, and every list starts with its length. A network is
// stored as its whole buffer of parameters, padding included, so the order of its layers is part of the format.
//
// The fields of `archive` are fixed, and anything new is a section (detail/model_sections.hpp). Format 1 has the same
// fields and no sections.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/model_bytes.hpp>
#include <limpid/cardec/detail/model_sections.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/checksum.hpp>

namespace limpid::cardec {

/// The version that `save` writes. `load` also reads the earlier one.
inline constexpr std::uint64_t model_format = 2;

namespace detail {

inline constexpr std::uint64_t model_signature = 0x6d'64'69'70'6d'69'6c'89;  // \x89limpidm

/// The networks as they are stored: their weights, and the sizes that their layers are laid out from.
template <class Weights>
struct StoredNetworks {
    AutoencoderShape shape;  ///< its numbers of genes are not stored, since the model lists those genes
    std::size_t clusters = 0;
    std::size_t count_units = 0;  ///< 0 without count models
    bool cell_dispersions = false;
    Weights autoencoder = {};
    std::array<Weights, 2> count_models = {};
};

template <class Archive, class AnyCorrector>
void archive_correction(Archive& bytes, AnyCorrector& correction) {
    bytes.matrix(correction.finder.states.centres);
    bytes.matrix(correction.finder.states.log_bonuses);
    bytes.real(correction.finder.states.softness);
    bytes.list(correction.finder.weights);
    bytes.matrix(correction.finder.offsets);
    bytes.matrix(correction.finder.shifts);
    bytes.matrix(correction.offsets);
    bytes.matrix(correction.state_means);
    bytes.list(correction.centre);
}

/// Writes each field with a ModelWriter, or reads it with a ModelReader.
template <class Archive, class AnyModel, class Networks>
void archive(Archive& bytes, AnyModel& model, Networks& networks) {
    bytes.list(model.gene_shares);
    bytes.real(model.median_total);
    bytes.list(model.partial);
    bytes.whole(model.scaling.within_batches);
    bytes.real(model.scaling.clip);
    bytes.real(model.correction.ridge);
    bytes.real(model.gain.radius);
    bytes.matrix(model.axes);
    archive_correction(bytes, model.correction);
    bytes.whole(networks.shape.dimensions);
    bytes.whole(networks.clusters);
    bytes.whole(networks.count_units);
    bytes.whole(networks.cell_dispersions);
    bytes.list(networks.autoencoder);
    for (const std::size_t branch : {hvg, lvg}) {
        bytes.list(model.genes[branch]);
        bytes.matrix(model.scaling.of_branch[branch].factor);
        bytes.matrix(model.scaling.of_branch[branch].ceiling);
        bytes.matrix(model.scaling.of_branch[branch].centre);
        bytes.whole(networks.shape.branches[branch].encoder_units);
        bytes.whole(networks.shape.branches[branch].decoder_units);
        bytes.list(networks.count_models[branch]);
    }
    bytes.names(model.gene_ids);
    bytes.names(model.gene_symbols);
    bytes.names(model.batch_names);
}

/// It borrows the model's weights.
template <class T>
StoredNetworks<std::span<const T>> networks_to_store(const Model<T>& model) {
    StoredNetworks<std::span<const T>> stored{.shape = model.network.shape,
                                              .clusters = model.network.clustering.clusters(),
                                              .autoencoder = model.network.parameters.values};
    for (std::size_t branch = 0; branch < model.count_models.size(); ++branch) {
        const CountModel<T>& counts = model.count_models[branch];
        stored.count_units = counts.hidden.outputs();
        stored.cell_dispersions = counts.has_cell_dispersions();
        stored.count_models[branch] = counts.parameters.values;
    }
    return stored;
}

/// Bounds each size by the weights that were read, so that laying out a damaged model allocates nothing large.
template <class T>
void check_sizes(const StoredNetworks<Buffer<T>>& stored) {
    constexpr std::size_t most_clusters = 100'000;  // they are found among at most this many cells
    const auto within = [](std::size_t size, std::size_t most) { return size >= 1 && size <= most; };
    require(within(stored.shape.dimensions, most_dimensions) && within(stored.clusters, most_clusters), damaged_model);
    require(stored.count_units <= most_hidden_units && stored.shape.branches[hvg].genes > 0, damaged_model);
    for (const std::size_t branch : {hvg, lvg}) {
        const BranchShape& own = stored.shape.branches[branch];
        if (own.genes == 0) continue;
        for (const std::size_t units : {own.encoder_units, own.decoder_units}) {
            require(within(units, most_hidden_units) && units * own.genes <= stored.autoencoder.size(), damaged_model);
        }
        require(stored.count_units * own.genes <= stored.count_models[branch].size(), damaged_model);
    }
}

/// Lays the model's layers out over the weights that were read.
template <class T>
void restore_networks(Model<T>& model, StoredNetworks<Buffer<T>> stored) {
    const auto adopt = [](nn::Parameters<T>& laid_out, Buffer<T>& weights) {
        require(laid_out.values.size() == weights.size(), damaged_model);
        laid_out.values = std::move(weights);
    };
    for (const std::size_t branch : {hvg, lvg}) stored.shape.branches[branch].genes = model.genes[branch].size();
    check_sizes<T>(stored);
    model.network = Autoencoder<T>(stored.shape);
    model.network.set_centroids(zeros<T>(stored.clusters, model.dimensions()));
    adopt(model.network.parameters, stored.autoencoder);
    if (stored.count_units == 0) return;
    for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
        model.count_models.emplace_back(CountShape{.inputs = model.network.branches[branch].decoder.inputs(),
                                                   .units = stored.count_units,
                                                   .genes = model.genes[branch].size(),
                                                   .cell_dispersions = stored.cell_dispersions});
        adopt(model.count_models.back().parameters, stored.count_models[branch]);
    }
}

template <class T>
void check_genes(const Model<T>& model) {
    const std::size_t scaling_rows = model.scaling.within_batches ? model.n_batches() : 1;
    for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
        const auto& genes = model.genes[branch];
        for (const auto gene : genes) require(gene < model.n_genes(), damaged_model);
        const GeneScaling<T>& scaling = model.scaling.of_branch[branch];
        check_shape(scaling.factor, scaling_rows, genes.size());
        check_shape(scaling.ceiling, scaling_rows, genes.size());
        check_shape(scaling.centre, scaling_rows, genes.size());
    }
    require(model.gene_ids.size() == model.gene_symbols.size(), damaged_model);
    require(model.gene_ids.empty() || model.gene_ids.size() == model.n_genes(), damaged_model);
}

template <class T>
void check_correction(const Model<T>& model) {
    const correct::Corrector<T>& correction = model.correction;
    const std::size_t batches = correction.n_batches();
    const std::size_t states = correction.n_states();
    const std::size_t dims = model.dimensions();
    const std::size_t width = model.projection_width();
    require(batches > 0 && states > 0 && model.batch_names.size() <= batches, damaged_model);
    require(correction.finder.weights.size() == dims && correction.centre.size() == width, damaged_model);
    check_shape(model.axes, model.genes[hvg].size(), dims);
    check_shape(correction.finder.states.centres, states, dims);
    check_shape(correction.finder.states.log_bonuses, batches, states);
    check_shape(correction.finder.offsets, batches * states, dims);
    check_shape(correction.finder.shifts, batches, dims);
    check_shape(correction.offsets, batches * states, width);
    check_shape(correction.state_means, states, width);
}

/// A stored model whose frame is sound.
struct OpenedModel {
    std::uint64_t format;
    ModelReader reader;  ///< from the first field to the checksum
};

/// Checks the signature, the version and the checksum.
inline OpenedModel open_model(std::span<const std::uint8_t> bytes) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    constexpr std::size_t frame = 4 * word;  // three words before the fields, and one after
    ModelReader reader{.left = bytes};
    const std::uint64_t signature = bytes.size() >= frame ? reader.word() : 0;
    require(signature == model_signature, "it does not hold a model of limpid's");
    const std::uint64_t format = reader.word();
    require(format <= model_format, "its model has format ", format, ", and this limpid reads up to ", model_format,
            "; upgrade to read it");
    reader.scalar_width = reader.word();
    require(format > 0 && is_scalar_width(reader.scalar_width), damaged_model);
    const std::uint64_t stored_sum = ModelReader{.left = bytes.last(word)}.word();
    require(stored_sum == checksum(bytes.first(bytes.size() - word)), damaged_model);
    reader.left = reader.left.first(reader.left.size() - word);
    return {format, reader};
}

}  // namespace detail

/// The bytes that `load` reads.
template <class T>
std::vector<std::uint8_t> save(const Model<T>& model) {
    const auto networks = detail::networks_to_store(model);
    detail::ModelWriter writer;
    writer.whole(detail::model_signature);
    writer.whole(model_format);
    writer.whole(sizeof(T));
    detail::archive(writer, model, networks);
    detail::SectionWriter sections(sizeof(T), model.carried);
    detail::archive_sections(sections, model);
    sections.write_to(writer);
    writer.whole(detail::checksum(writer.bytes));
    return std::move(writer.bytes);
}

/// T need not be the scalar that the model was saved in. Bytes that are not a sound model give an InputError.
template <class T = float>
Model<T> load(std::span<const std::uint8_t> bytes) {
    auto [format, reader] = detail::open_model(bytes);
    Model<T> model;
    detail::StoredNetworks<Buffer<T>> networks;
    detail::archive(reader, model, networks);
    auto sections = format == 1 ? detail::SectionReader() : detail::SectionReader(reader);
    detail::require(reader.left.empty(), detail::damaged_model);
    detail::restore_networks(model, std::move(networks));
    detail::archive_sections(sections, model);
    model.carried = std::move(sections).unknown();
    detail::check_genes(model);
    detail::check_correction(model);
    detail::check_sections(model);
    return model;
}

}  // namespace limpid::cardec
