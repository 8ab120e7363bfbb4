#pragma once

// The job of `limpid decode`: denoised values of chosen genes, from a result of `integrate` or `apply`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/match_genes.hpp>
#include <limpid/study/detail/as_fitted.hpp>
#include <limpid/study/detail/layers.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study {

/// What to decode.
struct DecodeRequest {
    std::vector<std::string> genes = {};           ///< symbols or ids; one that is named twice is given once
    std::vector<std::string> layers = {"counts"};  ///< of counts, zscores and dispersions; X gets the first too
    Provenance provenance = {};
};

/// Refuses a request for nothing.
inline void check(const DecodeRequest& request) {
    detail::expect(!request.genes.empty() && !request.layers.empty(), "name at least one gene and one layer");
}

namespace detail {

/// The genes whose symbol or id equals `name`, once `form` has been applied to both.
template <class Form>
std::vector<std::uint32_t> genes_called(const io::GeneNames& genes, std::string_view name, const Form& form) {
    const auto wanted = form(name);
    return indices_where(genes.ids.size(), [&](std::uint32_t g) {
        return form(genes.symbols[g]) == wanted || form(genes.ids[g]) == wanted;
    });
}

/// By exact name if there is one, else whatever the letter case and the id's version.
inline std::uint32_t find_gene(const io::GeneNames& genes, std::string_view name) {
    const auto exact = [](std::string_view text) { return text; };
    const auto loose = [](std::string_view text) { return io::lower(io::unversioned(text)); };
    auto found = genes_called(genes, name, exact);
    if (found.empty()) found = genes_called(genes, name, loose);
    expect(!found.empty(), "it has no gene {}; its genes are named like {}", io::shown(name),
           io::shown(genes.symbols[0]));
    expect(found.size() == 1, "several genes are called {}: {}. Name one by its id", io::shown(name),
           io::listed(take(genes.ids, found)));
    return found[0];
}

/// Each gene's place in the model, or no_column. A result's genes may have been subset or reordered since the fit.
inline std::vector<std::uint32_t> places_in_model(const io::GeneNames& genes, const Model& model) {
    io::GeneNames known = gene_names(model);
    // Genes without ids go by their symbols, whose repeats were numbered when the result was written.
    if (known.ids == known.symbols) known.ids = io::made_unique(known.ids);
    return io::match_genes(genes, known);
}

/// The named genes, each once, in the order given.
inline std::vector<std::uint32_t> chosen_genes(const io::GeneNames& genes, const std::vector<std::uint32_t>& places,
                                               const std::vector<std::string>& names) {
    std::vector<std::uint32_t> chosen;
    for (const std::string& name : names) {
        const std::uint32_t g = find_gene(genes, io::trimmed(name));
        expect(places[g] != no_column, "its model has no gene {}", io::shown(name));
        if (std::ranges::count(chosen, g) == 0) chosen.push_back(g);
    }
    return chosen;
}

/// The symbols of those among the model's `genes` that it does not model.
inline io::Strings not_modelled(const Model& model, const std::vector<std::uint32_t>& genes,
                                const io::Strings& symbols) {
    const io::Flags modelled = flags_at(model.modelled_genes(), model.n_genes());
    return take(symbols, indices_where(genes.size(), [&](std::uint32_t j) { return modelled[genes[j]] == 0; }));
}

/// The decoded genes are an extract, which leaves the layers and the other matrices over genes in the fitted result.
inline void keep_only_what_is_of_cells(io::Origins& origins) {
    const auto is_over_genes = [](const io::Element& element) {
        return element.slot.empty() || element.slot == "layers" || element.slot.starts_with("var");
    };
    for (io::Source& source : origins.sources) std::erase_if(source.elements, is_over_genes);
}

/// A dense layer as lazy counts that store every entry.
inline AnyCounts as_counts(io::DenseLayer layer, std::size_t n_cells, std::size_t width) {
    auto lend = [layer = std::move(layer), width](std::size_t first, std::size_t last) {
        Csr<> dense{.width = width};
        for (std::size_t cell = first; cell < last; ++cell) {
            for (std::size_t gene = 0; gene < width; ++gene) dense.push(gene, 0);
            dense.end_cell();
        }
        layer(first, {dense.values.data(), last - first, width});
        return AnyCounts::Block(std::move(dense));
    };
    return {n_cells, width, std::move(lend)};
}

}  // namespace detail

/// The cells of `fitted` with only the chosen genes. One that the model leaves out keeps its observed counts.
template <class = void>
Result<Record> decode(io::Dataset fitted, Model model, const DecodeRequest& request, const Settings& settings = {}) {
    io::check_annotations_fit(fitted);
    check(request);
    auto record = detail::begin_summary<Record>("decode", {{"layers", request.layers}}, request.provenance, settings);
    const Budget budget{settings.memory, bytes_of_input(fitted)};
    budget.require(bytes_to_write(model, fitted.obs.size()), "decoding these cells");
    Embedded embedded = stored_embedding(fitted, model);
    const io::GeneNames names = io::gene_names(fitted);
    const auto places = detail::places_in_model(names, model);
    const auto chosen = detail::chosen_genes(names, places, request.genes);
    const auto genes_of_model = detail::take(places, chosen);
    fitted.var = io::take_rows(fitted.var, chosen);
    fitted.varm_tables.clear();
    detail::keep_only_what_is_of_cells(fitted.origins);

    detail::CellsToDecode cells{.embedding = io::LazyArray::of(std::move(embedded.embedding)),
                                .size_factors = std::move(embedded.size_factors),
                                .observed = map_genes(fitted.counts, places, model.n_genes()),
                                .batch = detail::fitted_batches(fitted.obs, model)};
    if (std::ranges::count(request.layers, "counts") > 0) {
        detail::warn_of_unknown_batches(cells, model, record);
        detail::leave_out_changed_counts(cells, model, record);
    }
    if (const io::Strings left_out = detail::not_modelled(model, genes_of_model, fitted.var.index); !left_out.empty()) {
        record.warnings.push_back(
            {"not_modelled", fmt::format("Too few cells have {} to model, so the observed counts were written.",
                                         io::listed(left_out))});
    }

    io::Extras extras;
    extras.uns["limpid"] = detail::stored_record(record);
    extras.dense_layers = detail::decoded_layers(model, request.layers, genes_of_model, std::move(cells));
    const io::DenseLayer& first_layer = extras.dense_layers.at(detail::layer_named(request.layers[0]).key);
    fitted.counts = detail::as_counts(first_layer, fitted.obs.size(), chosen.size());
    return {std::move(fitted), std::move(extras), std::move(record)};
}

}  // namespace limpid::study
