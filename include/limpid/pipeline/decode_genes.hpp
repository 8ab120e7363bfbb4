#pragma once

// `limpid decode`: denoised values of chosen genes from a result.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/pipeline/embedded_result.hpp>

namespace limpid::pipeline {

/// X gets the first of `layers`, and each is also written under its own name.
struct DecodeJob {
    Path fitted = {}, output = {};
    std::vector<std::string> genes = {};  ///< symbols or ids
    std::vector<std::string> layers = {"counts"};
};

namespace detail {

/// By exact name if there is one, else whatever the letter case.
inline std::uint32_t find_gene(const io::Strings& symbols, const io::Strings& ids, std::string_view name) {
    for (const bool exact : {true, false}) {
        const auto form = [&](std::string_view text) {
            return exact ? std::string(text) : io::lower(io::unversioned(text));
        };
        std::vector<std::uint32_t> found;
        const std::string wanted = form(name);
        for (std::uint32_t g = 0; g < symbols.size(); ++g) {
            if (form(symbols[g]) == wanted || form(ids[g]) == wanted) found.push_back(g);
        }
        require(found.size() <= 1, "several genes are called ", io::shown(name), ": ", io::listed(take(ids, found)),
                ". Name one by its id");
        if (!found.empty()) return found[0];
    }
    throw InputError(concat("it has no gene ", io::shown(name), "; its genes are named like ", io::shown(symbols[0])));
}

}  // namespace detail

inline Json decode_genes(const DecodeJob& job, const Settings& settings = {}) {
    detail::require(!job.genes.empty() && !job.layers.empty(), "name at least one gene and one layer");
    const Model model = read_model(job.fitted);
    const io::ResultFile output(job.output, {job.fitted});
    io::Dataset data =
        io::read(job.fitted, {.layer = "X", .any_values = true, .memory = settings.reading.memory, .most_held = 0});
    Json summary = begin_summary("decode", settings, {{"fitted", job.fitted.string()}, {"layers", job.layers}});
    return io::naming(job.fitted, [&] {
        const Embedded embedded = read_embedded(data, model);
        const io::Strings ids = data.gene_ids();
        // The file's genes may have been subset or reordered since the fit.
        const io::GeneNames known = gene_names(model);
        const auto places =
            io::match_genes({ids, data.var.index},
                            {known.ids == known.symbols ? io::made_unique(known.ids) : known.ids, known.symbols});
        std::vector<std::uint32_t> chosen;
        for (const auto& name : job.genes) {
            const std::uint32_t g = detail::find_gene(data.var.index, ids, io::trimmed(name));
            detail::require(places[g] != no_column, "its model has no gene ", io::shown(name));
            if (std::count(chosen.begin(), chosen.end(), g) == 0) chosen.push_back(g);
        }
        const auto genes = detail::take(places, chosen);
        io::Strings unmodelled;
        for (const auto g : chosen) {
            const auto has = [&](const auto& list) { return std::count(list.begin(), list.end(), places[g]) > 0; };
            if (!has(model.genes[cardec::hvg]) && !has(model.genes[cardec::lvg]))
                unmodelled.push_back(data.var.index[g]);
        }
        if (!unmodelled.empty())
            add_warnings(summary, {{"not_modelled", concat("Too few cells have ", io::listed(unmodelled),
                                                           " to model, so the observed counts were written.")}});
        const AnyCounts observed = map_genes(data.counts, places, model.n_genes());
        io::Extras extras{.uns = {{"limpid", record_of(summary)}}};
        for (const auto& name : job.layers) {
            const auto decoder = std::make_shared<const cardec::Decoder<float>>(model, quantity_named(name), genes);
            extras.dense_layers[layer_name(name)] = [&, decoder](std::size_t first, View<float> out) {
                const auto block =
                    unmodelled.empty() ? std::nullopt : std::optional(observed.block(first, first + out.rows));
                (*decoder)(view(embedded.embedding).row_range(first, first + out.rows), &embedded.size_factors[first],
                           block ? &*block : nullptr, out);
            };
        }
        data.var = io::take_rows(data.var, chosen);
        data.counts = {
            data.obs.size(), genes.size(),
            [&, layer = extras.dense_layers[layer_name(job.layers[0])]](std::size_t first, std::size_t last) {
                Csr<> dense{.width = genes.size()};
                for (std::size_t i = 0; i < (last - first) * genes.size(); ++i) dense.push(i % genes.size(), 0);
                while (dense.n_cells() < last - first) dense.offsets.push_back(dense.offsets.size() * genes.size());
                layer(first, {dense.values.data(), last - first, genes.size()});
                return AnyCounts::Block(std::move(dense));
            }};
        const detail::SerialBlas serial;
        output.write(data, extras, settings.progress);
        return summary;
    });
}

}  // namespace limpid::pipeline
