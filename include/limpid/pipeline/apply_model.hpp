#pragma once

// `limpid apply`: new cells into a fitted model.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/pipeline/embedded_result.hpp>

namespace limpid::pipeline {

/// A batch keeps the model's offsets if `batch` or its Input names one of the model's batches. Any other, and every
/// batch that is named only after its file, gets offsets of its own.
struct ApplyJob {
    Path fitted = {};
    std::vector<Input> inputs = {};
    Path output = {};
    std::string batch = {};  ///< a column of obs
    OutputOptions writing = {};
};

namespace detail {

/// Rewrites the model for the study's genes. Those of the model that the study lacks are added to it as unmeasured.
inline void align_genes(Model& model, Study& study) {
    io::Table& var = study.data.var;
    const io::GeneNames known = gene_names(model);
    const std::size_t own = var.size();
    std::vector<std::uint32_t> places = io::match_genes(known, {study.data.gene_ids(), var.index});
    const auto& variable = model.genes[cardec::hvg];
    const auto found =
        std::count_if(variable.begin(), variable.end(), [&](std::uint32_t g) { return places[g] != no_column; });
    require(2 * static_cast<std::size_t>(found) >= variable.size(), "it has only ", found, " of the model's ",
            variable.size(), " variable genes (such as ", io::shown(known.ids[variable[0]]),
            "), and half are needed. Check that both use the same species and kind of gene id");
    io::Strings added_ids;
    for (std::size_t g = 0; g < places.size(); ++g) {
        if (places[g] != no_column) continue;
        places[g] = static_cast<std::uint32_t>(var.size());
        var.index.push_back(known.symbols[g]), added_ids.push_back(known.ids[g]);
    }
    if (!added_ids.empty()) {
        const io::Table before{{}, std::move(var.columns)}, added{{}, {{"gene_ids", added_ids}}}, none;
        var.columns =
            io::stack_tables({&before, before.find("gene_ids") != nullptr ? &added : &none}, {own, added_ids.size()});
        std::vector<std::uint32_t> same(own);
        std::iota(same.begin(), same.end(), 0U);
        study.data.counts = map_genes(study.data.counts, same, var.size());
        for (auto& measured : study.design.measured) measured.resize(var.size());
    }
    std::vector<float> shares(var.size(), -1);
    for (std::size_t g = 0; g < places.size(); ++g) shares[places[g]] = model.gene_shares[g];
    model.gene_shares = std::move(shares);
    for (auto& genes : model.genes) genes = take(places, genes);
    const io::Strings ids = study.data.gene_ids();
    model.gene_ids.clear(), model.gene_symbols.clear();
    for (std::size_t g = 0; g < var.size(); ++g)
        model.gene_ids.emplace_back(ids[g]), model.gene_symbols.emplace_back(var.index[g]);
}

inline void place_rows(const Embedded& part, const std::vector<std::uint32_t>& rows, Embedded& whole) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        std::copy_n(view(part.embedding)[i], n_cols(part.embedding), view(whole.embedding)[rows[i]]);
        std::copy_n(view(part.memberships)[i], n_cols(part.memberships), view(whole.memberships)[rows[i]]);
        whole.clusters[rows[i]] = part.clusters[i], whole.size_factors[rows[i]] = part.size_factors[i];
    }
}

}  // namespace detail

/// The result holds the model with the new batches in it. Returns the summary that is also stored there.
inline Json apply_model(const ApplyJob& job, const Settings& settings = {}) {
    Model model = read_model(job.fitted);
    check(job.writing, job.output, model.can_decode());
    auto sources = files_behind(paths_of(job.inputs), false);
    sources.push_back(job.fitted);
    const io::ResultFile output(job.output, sources);
    Json summary = begin_summary("apply", settings, {{"fitted", job.fitted.string()}, {"batch", job.batch}});
    Study study = read_study(job.inputs, job.batch, settings, summary);
    io::naming(job.inputs[0].path, [&] { detail::align_genes(model, study); });

    const std::size_t n = study.data.obs.size();
    detail::require_memory(
        static_cast<double>(n) * (200 + 24.0 * static_cast<double>(model.dimensions())) + study.data.bytes_held,
        settings.reading.memory, "placing these cells");
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> groups;
    for (std::uint32_t i = 0; i < n; ++i) groups[{study.design.batch[i], study.design.panel[i]}].push_back(i);
    Embedded embedded = embedded_room(model, n);
    const std::vector<std::string> known = model.batch_names;
    io::Strings apart, reused;
    for (const auto& [key, cells] : groups) {
        const std::string name(study.batches[key.first]);
        const auto& measured = study.design.measured[key.second];
        const AnyCounts counts = select_cells(study.data.counts, cells);
        const bool named = !job.batch.empty() || std::any_of(job.inputs.begin(), job.inputs.end(),
                                                             [&](const Input& input) { return input.batch == name; });
        std::size_t batch = std::find(known.begin(), known.end(), name) - known.begin();
        if (named && batch < known.size()) {
            reused.push_back(name);
        } else {
            if (!cardec::add_batch(model, counts, batch = model.n_batches(), measured, settings.seed))
                apart.push_back(name);
            model.batch_names.push_back(name);
        }
        detail::place_rows(cardec::embed(model, counts, std::vector(cells.size(), static_cast<std::uint32_t>(batch)),
                                         measured, settings.progress),
                           cells, embedded);
    }
    if (!reused.empty())
        summary["notes"].push_back(
            concat("The model knows these batches, and its offsets were used: ", io::listed(reused), "."));
    detail::warn_of_batches_apart(summary, apart);
    write_embedded(output, study, model, embedded, {}, job.writing, settings, summary);
    return summary;
}

}  // namespace limpid::pipeline
