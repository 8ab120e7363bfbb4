#pragma once

// The result file of `integrate` and `apply`, and the model in it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/graph/umap.hpp>
#include <limpid/pipeline/study.hpp>

namespace limpid::pipeline {

using Model = cardec::Model<float>;
using Embedded = cardec::Embedded<float>;

struct OutputOptions {
    /// Of counts, zscores and dispersions, or none. Unless given: counts, if they take at most 2 GiB.
    std::vector<std::string> layers = {};
    bool umap = false;
};

inline Model read_model(const Path& result) {
    return io::naming(result, [&] {
        const io::h5::Node record = open_record(result);
        detail::require(record.has("model"), "it holds no model; give a result of `limpid integrate`");
        return cardec::load(io::h5::read_numbers<std::uint8_t>(record["model"]));
    });
}

inline cardec::Quantity quantity_named(const std::string& name) {
    detail::require(name == "counts" || name == "zscores" || name == "dispersions", "there is no layer ",
                    io::shown(name), "; choose among counts, zscores and dispersions, or none");
    return name == "counts"    ? cardec::Quantity::counts
           : name == "zscores" ? cardec::Quantity::zscores
                               : cardec::Quantity::dispersions;
}

inline std::string layer_name(const std::string& quantity) {
    return quantity == "dispersions" ? quantity : "denoised_" + quantity;
}

/// Refuses what could not be written, before the long work.
inline void check(const OutputOptions& options, const Path& output, bool can_decode) {
    if (io::format_of(output) != io::Format::h5ad)
        throw io::FileError(output, "only h5ad can hold an embedding and a model; end the name in .h5ad");
    if (options.layers == std::vector<std::string>{"none"}) return;
    for (const auto& name : options.layers) quantity_named(name);
    detail::require(can_decode || options.layers.empty(),
                    "a fit with --embedding-only has no layers to write; leave out one of the two");
}

namespace detail {

inline void summarise_clusters(Json& summary, const Study& study, const Embedded& embedded) {
    const std::size_t clusters = n_cols(embedded.memberships);
    const auto sizes = label_sizes(study.design.batch, study.batches.size());
    summary.update({{"cells", embedded.clusters.size()},
                    {"genes", study.data.var.size()},
                    {"clusters", clusters},
                    {"cluster_sizes", label_sizes(embedded.clusters, clusters)},
                    {"batches", Json::array()}});
    for (std::size_t b = 0; b < sizes.size(); ++b)
        summary["batches"].push_back({{"name", study.batches[b]}, {"cells", sizes[b]}});
}

inline void warn_of_batches_apart(Json& summary, const io::Strings& names) {
    if (names.empty()) return;
    add_warnings(summary,
                 {{"batch_apart",
                   concat("No cells like those of the other batches were found in ", io::listed(names),
                          ", so they were left uncorrected. What sets them apart may be biology or technique.")}});
}

}  // namespace detail

/// The study must have the model's genes.
inline void write_embedded(const io::ResultFile& output, Study& study, const Model& model, const Embedded& embedded,
                           const std::vector<std::uint32_t>& trained_on, const OutputOptions& options,
                           const Settings& settings, Json& summary) {
    io::Dataset& data = study.data;
    const std::size_t n = data.obs.size(), width = data.var.size(), dims = model.dimensions();
    const auto flags = [](std::size_t size, std::initializer_list<const std::vector<std::uint32_t>*> lists) {
        io::Flags set(size);
        for (const auto* list : lists) {
            for (const auto i : *list) set[i] = 1;
        }
        return set;
    };
    put(data.obs, io::categorical("cluster", io::numbered("", n_cols(embedded.memberships)), embedded.clusters),
        summary);
    put(data.obs, {"trained_on", flags(n, {&trained_on})}, summary);
    put(data.obs, {"size_factor", embedded.size_factors}, summary);
    put(data.var, {"highly_variable", flags(width, {&model.genes[cardec::hvg]})}, summary);
    put(data.var, {"modelled", flags(width, {&model.genes[cardec::hvg], &model.genes[cardec::lvg]})}, summary);
    const View<const float> embedding = view(embedded.embedding).col_range(0, dims);
    put(data.obsm, io::array_column("X_cardec", embedding), summary);
    if (n_cols(embedded.embedding) > dims)
        put(data.obsm, io::array_column("X_cardec_lvg", embedded.embedding), summary);
    put(data.obsm, io::array_column("cluster_membership", embedded.memberships), summary);
    if (options.umap)
        put(data.obsm,
            io::array_column("X_umap", umap<float>(embedding, {.seed = settings.seed, .progress = settings.progress},
                                                   embedded.clusters)),
            summary);

    std::vector<std::string> layers = options.layers;
    const double layer_bytes = 4.0 * static_cast<double>(n) * static_cast<double>(width);
    if (layers.empty() && model.can_decode() && layer_bytes <= 0x1p31) layers = {"counts"};
    if (layers.empty() && model.can_decode()) {
        summary["notes"].push_back(
            concat("Denoised counts would take ", detail::size_text(layer_bytes),
                   " and were not written. `limpid decode` gives chosen genes, and --layers counts all."));
    }
    std::erase(layers, "none");
    detail::summarise_clusters(summary, study, embedded);
    summary.update({{"variable_genes", model.genes[cardec::hvg].size()},
                    {"modelled_genes", model.genes[cardec::hvg].size() + model.genes[cardec::lvg].size()}});
    io::Extras extras;
    extras.uns["limpid"] = record_of(summary);
    extras.uns["limpid"]["model"] = Json::binary(cardec::save(model));
    std::vector<std::uint32_t> all(width);
    std::iota(all.begin(), all.end(), 0U);
    for (const auto& name : layers) {
        const auto decoder = std::make_shared<const cardec::Decoder<float>>(model, quantity_named(name), all);
        extras.dense_layers[layer_name(name)] = [&, decoder](std::size_t first, View<float> out) {
            const auto observed = data.counts.block(first, first + out.rows);
            (*decoder)(view(embedded.embedding).row_range(first, first + out.rows), &embedded.size_factors[first],
                       &observed, out);
        };
    }
    const detail::SerialBlas serial;
    output.write(data, extras, settings.progress);
}

/// For `n` cells that are yet to be placed.
inline Embedded embedded_room(const Model& model, std::size_t n) {
    return {uninitialised<float>(n, model.network.embedding_width()),
            uninitialised<float>(n, model.network.clustering.clusters()), std::vector<std::uint32_t>(n),
            std::vector<double>(n)};
}

/// An embedding and size factors as a result stores them.
inline Embedded read_embedded(const io::Dataset& result, const Model& model) {
    const io::Column* embedding = result.obsm.find(model.network.n_branches() > 1 ? "X_cardec_lvg" : "X_cardec");
    const io::Column* factors = result.obs.find("size_factor");
    detail::require(embedding != nullptr && factors != nullptr && embedding->width() == model.network.embedding_width(),
                    "it lacks the embedding or obs['size_factor']; place its cells again with `limpid apply`");
    Embedded embedded{io::matrix_of(*embedding)};
    for (std::size_t i = 0; i < result.obs.size(); ++i) {
        detail::require(!factors->codes && embedded.size_factors.emplace_back(factors->number(i)) > 0,
                        "obs['size_factor'] has been changed; place its cells again with `limpid apply`");
    }
    return embedded;
}

inline io::GeneNames gene_names(const Model& model) {
    io::GeneNames names;
    for (std::size_t g = 0; g < model.gene_ids.size(); ++g)
        names.ids.push_back(model.gene_ids[g]), names.symbols.push_back(model.gene_symbols[g]);
    return names;
}

}  // namespace limpid::pipeline
