#pragma once

// The result of `integrate` and `apply`: the study's counts with their embedding, clusters and graph, denoised layers
// and the model.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/memory_needed.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/memory.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/graph/umap.hpp>
#include <limpid/study/detail/cell_graph.hpp>
#include <limpid/study/detail/earlier_fields.hpp>
#include <limpid/study/detail/embedding_arrays.hpp>
#include <limpid/study/detail/layers.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study {

/// What a result holds beyond the embedding and the clusters.
struct OutputOptions {
    /// Of counts, zscores and dispersions, or none. Unless given: counts, if they take at most 2 GiB.
    std::vector<std::string> layers = {};
    bool umap = false;  ///< whether to add obsm['X_umap']
    bool graph = true;  ///< whether to add the graph of the cells and, to an integration, obs['subcluster']
    /// For a result that is only to be written: the arrays of the embedding go to its extras, and take far less memory.
    bool lazy_arrays = false;

    /// The same, for a result that is only to be written.
    OutputOptions to_write() const {
        OutputOptions options = *this;
        options.lazy_arrays = true;
        return options;
    }
};

/// Refuses layers that could not be made, so that a job can do so before its long work.
inline void check(const OutputOptions& options, bool can_decode) {
    if (options.layers == std::vector<std::string>{"none"}) return;
    for (const std::string& name : options.layers) detail::layer_named(name);
    detail::expect(can_decode || options.layers.empty(),
                   "a fit with --embedding-only has no layers to write; leave out one of the two");
}

/// A study whose cells a model has placed. The two have the same genes.
struct EmbeddedStudy {
    Study study;
    Model model;
    Embedded cells;  ///< their memberships are not needed, nor more of their embedding than its main part
    std::vector<std::uint32_t> trained_on = {};  ///< the cells that the model learnt from
};

namespace detail {

/// What the places of so many cells take in a result, with their graph.
inline double bytes_of_places(std::size_t cells, std::size_t dimensions, const OutputOptions& options) {
    constexpr double per_cell = 70;              // its labels and columns
    constexpr double per_copied_dimension = 16;  // three of the embeddings, and the memberships
    const auto n = static_cast<double>(cells);
    const std::size_t held = options.lazy_arrays ? columns_to_hold(cells, dimensions, 2 * dimensions) : 2 * dimensions;
    const double copies = options.lazy_arrays ? 0 : per_copied_dimension * static_cast<double>(dimensions);
    // Even without a map the graph may be needed whole, since one cluster may have all the cells.
    return n * (per_cell + sizeof(float) * static_cast<double>(held) + copies) + cardec::most_bytes_of_graph(n);
}

}  // namespace detail

/// To hold a model and the places that it gives so many cells, and to write those with a map and denoised layers.
inline double bytes_to_write(const Model& model, std::size_t cells) {
    constexpr double copies_of_model = 5;  // as read, itself, a decoder's weights, as saved, and in the result
    return copies_of_model * static_cast<double>(cardec::save(model).size()) +
           detail::bytes_of_places(cells, model.dimensions(), {}) + bytes_to_decode(cells, model.n_genes());
}

namespace detail {

/// `names` are of the batches that could not be corrected, if any.
inline void warn_of_batches_apart(const io::Strings& names, Record& record) {
    if (names.empty()) return;
    record.warnings.push_back(
        {"batch_apart", fmt::format("No cells like those of the other batches were found in {}, so they were "
                                    "corrected little or not at all. What sets them apart may be biology or technique.",
                                    io::listed(names))});
}

/// Adds the result's columns to the study's data.
inline void annotate(EmbeddedStudy& embedded, std::vector<std::string>& notes) {
    io::Dataset& data = embedded.study.data;
    const Model& model = embedded.model;
    const Embedded& cells = embedded.cells;
    const io::Strings clusters = io::numbered("", model.network.clustering.clusters());
    put(data.obs, io::categorical("cluster", clusters, cells.clusters), notes);
    put(data.obs, {"trained_on", flags_at(embedded.trained_on, data.obs.size())}, notes);
    put(data.obs, {"size_factor", cells.size_factors}, notes);
    put(data.var, {"highly_variable", flags_at(model.genes[cardec::hvg], data.var.size())}, notes);
    put(data.var, {"modelled", flags_at(model.modelled_genes(), data.var.size())}, notes);
}

/// An array cannot stay `lazy` where the input has one of its name, with which it must be compared.
inline void add_arrays(const EmbeddingArrays& arrays, bool lazy, io::Dataset& data, io::Extras& extras,
                       std::vector<std::string>& notes) {
    const auto add = [&](const std::string& name, const io::LazyArray& array) {
        if (lazy && data.obsm.find(name) == nullptr) {
            extras.obsm[name] = array;
        } else {
            put(data.obsm, column_of(name, array, data.obs.size()), notes);
        }
    };
    add("X_cardec", arrays.main);
    if (arrays.whole.width > arrays.main.width) {
        add("X_cardec_lvg", arrays.whole);
    } else {
        set_aside(data.obsm, "X_cardec_lvg", notes);
    }
    add("cluster_membership", arrays.memberships);
}

/// Adds what rests on the graph of the cells. New cells get no subclusters, which would be called like the fit's and be
/// others.
template <class Summary>
void add_graph(const EmbeddingArrays& arrays, std::span<const std::uint32_t> clusters, const OutputOptions& options,
               const Settings& settings, Result<Summary>& result) {
    if (!options.graph && !options.umap) return;
    auto& [data, extras, summary] = result;
    const View<const float> points = arrays.points();
    const LazyGraph graph(points, usual_neighbours, {.seed = settings.seed, .progress = settings.progress},
                          arrays.held);
    if (options.umap) {
        const UmapOptions mapping{.seed = settings.seed, .progress = settings.progress};
        const Matrix<float> layout = umap_with_graph<float>(points, graph.whole(), mapping, clusters);
        put(data.obsm, io::array_column("X_umap", layout), summary.notes);
    }
    if (!options.graph) return;
    if constexpr (std::same_as<Summary, IntegrationSummary>) {
        put(data.obs, subcluster_column(points, graph, clusters, settings.seed), summary.notes);
    }
    store(graph, settings.seed, extras);
}

/// The layers that were asked for, or else the counts, unless a note has to say that they are too large.
inline std::vector<std::string> chosen_layers(const Model& model, const io::Dataset& data,
                                              std::vector<std::string> asked_for, std::vector<std::string>& notes) {
    constexpr double most_bytes = 0x1p31;  // the layer is dense, and anndata reads it whole with the rest of the file
    if (!asked_for.empty()) {
        std::erase(asked_for, "none");
        return asked_for;
    }
    if (!model.can_decode()) return {};
    const double bytes = sizeof(float) * static_cast<double>(data.obs.size()) * static_cast<double>(data.var.size());
    if (bytes <= most_bytes) return {"counts"};
    notes.push_back(
        fmt::format("Denoised counts would take {} and were not written. `limpid decode` gives chosen genes, and "
                    "--layers counts all.",
                    size_text(bytes)));
    return {};
}

inline std::vector<BatchSize> batch_sizes(const Study& study) {
    const auto sizes = label_sizes(study.design.batch, study.batches.size());
    std::vector<BatchSize> batches;
    for (std::size_t b = 0; b < sizes.size(); ++b) batches.push_back({std::string(study.batches[b]), sizes[b]});
    return batches;
}

inline void summarise_embedding(EmbeddingSummary& summary, const EmbeddedStudy& embedded) {
    summary.cells = embedded.cells.clusters.size();
    summary.genes = embedded.study.data.var.size();
    summary.variable_genes = embedded.model.genes[cardec::hvg].size();
    summary.modelled_genes = embedded.model.modelled_genes().size();
    summary.clusters = embedded.model.network.clustering.clusters();
    summary.cluster_sizes = label_sizes(embedded.cells.clusters, summary.clusters);
    summary.batches = batch_sizes(embedded.study);
}

}  // namespace detail

/// The last step of `integrate` and `apply`. It completes the summary that they began.
template <std::derived_from<EmbeddingSummary> Summary>
Result<Summary> embedded_result(EmbeddedStudy embedded, Summary summary, const OutputOptions& options,
                                const Settings& settings) {
    Study& study = embedded.study;
    Embedded& cells = embedded.cells;
    const bool gets_subclusters = options.graph && std::same_as<Summary, IntegrationSummary>;
    if (!gets_subclusters && detail::has_been_placed(study.data.obs)) {
        detail::set_aside(study.data.obs, "subcluster", summary.notes);
    }
    detail::annotate(embedded, summary.notes);
    detail::summarise_embedding(summary, embedded);
    const auto model = std::make_shared<const Model>(std::move(embedded.model));
    const detail::EmbeddingArrays arrays(std::move(cells.embedding), model, study);

    Result<Summary> result{.data = std::move(study.data), .extras = {}, .summary = std::move(summary)};
    std::vector<std::string>& notes = result.summary.notes;
    detail::add_arrays(arrays, options.lazy_arrays, result.data, result.extras, notes);
    const std::vector<std::string> layers = detail::chosen_layers(*model, result.data, options.layers, notes);
    detail::CellsToDecode to_decode{.embedding = arrays.whole,
                                    .size_factors = std::move(cells.size_factors),
                                    .observed = result.data.counts,
                                    .batch = detail::batches_in_model(study.batches, study.design.batch, *model)};
    const auto genes = detail::indices_below(result.data.var.size());
    result.extras.dense_layers = detail::decoded_layers(*model, layers, genes, std::move(to_decode));
    study.design = {};  // the graph takes the most memory

    detail::add_graph(arrays, cells.clusters, options, settings, result);
    detail::settle_maps(result.data.obsm, study.has_own_map, notes);
    result.extras.uns["limpid"] = detail::stored_record(result.summary);
    result.extras.uns["limpid"]["model"] = io::Json::binary(cardec::save(*model));
    return result;
}

}  // namespace limpid::study
