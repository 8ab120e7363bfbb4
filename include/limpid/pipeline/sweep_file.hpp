#pragma once

// `limpid sweep`: one sample from a file to a file.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/io/barcode_lists.hpp>
#include <limpid/pipeline/sweep_summary.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::pipeline {

struct SweepJob {
    Path input = {}, output = {};
    Path cells = {};               ///< a barcode list or a filtered matrix
    std::string labels = {};       ///< a column of obs, or a file
    std::string load_groups = {};  ///< a column of obs
    sweep::Options options = {};
    std::string fingerprint = {};  ///< stored as it is, for `run` to know the result by
};

inline Json options_of(const SweepJob& job) {
    Json options = fields_of(job.options);
    options.update({{"method", job.options.estimator == sweep::Estimator::published ? "published" : "default"},
                    {"fractional", job.options.fractional},
                    {"expect-cells", job.options.calling.expect_cells},
                    {"cells", job.cells.string()},
                    {"labels", job.labels},
                    {"load-groups", job.load_groups}});
    return options;
}

inline std::vector<Path> files_behind(const SweepJob& job) {
    auto files = files_behind({job.input}, true);
    for (Path& file : files_behind(job.cells.empty() ? std::vector<Path>() : std::vector{job.cells}, false))
        files.push_back(std::move(file));
    if (std::error_code ignored; std::filesystem::exists(job.labels, ignored)) files.emplace_back(job.labels);
    return files;
}

namespace detail {

inline io::MatchedTable read_matched(const Path& file, const io::Dataset& data, Json& summary) {
    io::MatchedTable table = io::read_barcode_table(file, data.obs.index);
    if (table.unmatched > 0) {
        add_warnings(summary,
                     {{"unmatched_barcodes",
                       concat(table.unmatched, " barcodes of ", file.string(),
                              " are not in the matrix, and were ignored. Check that both are of one sample.")}});
    }
    return table;
}

inline io::Flags known_cells(const SweepJob& job, const io::Dataset& data, Json& summary) {
    const Path list = !job.cells.empty() || job.options.calling.expect_cells > 0 ? job.cells : data.cell_calls;
    if (!list.empty()) {
        summary["calls"] = list.string();
        return io::cells_of(read_matched(list, data, summary), data.obs.size());
    }
    for (const std::string name : {"is_empty", "in_tissue"}) {
        const io::Column* column = data.obs.find(name);
        if (column == nullptr) continue;
        summary["calls"] = "obs['" + name + "']";
        const io::Groups answers = io::groups_of(*column);
        require(answers.n_missing == 0, answers.n_missing, " values of obs['", name,
                "'] are missing; fill them in, or drop the column");
        io::Flags meaning;
        for (std::size_t a = 0; a < answers.names.size(); ++a) {
            const std::string answer = io::lower(answers.names[a]);
            const bool yes = answer == "true" || answer == "1" || answer == "yes";
            require(yes || answer == "false" || answer == "0" || answer == "no", "obs['", name, "'] holds ",
                    io::shown(answer), "; it should be true or false");
            meaning.push_back(yes == (name == "in_tissue"));
        }
        return take(meaning, answers.labels);
    }
    summary["calls"] = "limpid";
    return {};
}

inline io::Groups known_labels(const SweepJob& job, const io::Dataset& data, Json& summary) {
    const std::string name = job.labels.empty() ? "celltype" : job.labels;
    if (const io::Column* column = data.obs.find(name)) return io::groups_of(*column);
    if (job.labels.empty()) return {};
    std::error_code ignored;
    require(std::filesystem::exists(name, ignored), "--labels ", io::shown(name),
            " is neither a file nor a column; the columns are ", io::listed(data.obs.names(), 60));
    return io::naming(name, [&] { return io::labels_of(read_matched(name, data, summary), data.obs.size()); });
}

inline const io::Column* places_of(const io::Dataset& data) {
    const io::Column* places = data.obsm.find("spatial");
    return places != nullptr && places->width() >= 2 ? places : nullptr;
}

/// The named column, else Parse's first-round wells, else patches of tissue.
inline std::vector<std::uint32_t> known_load_groups(const SweepJob& job, const io::Dataset& data) {
    if (const io::Column* column = job.load_groups.empty() ? data.obs.find("bc1_well") : &data.obs.at(job.load_groups))
        return io::groups_of(*column).labels;
    return places_of(data) != nullptr ? sweep::patches(io::matrix_of(*places_of(data))) : std::vector<std::uint32_t>();
}

/// MT-CO1, mt-Co1 and mt:CoI, with or without a genome before them.
inline bool is_mitochondrial(std::string_view symbol) {
    const std::string name = io::lower(symbol.substr(symbol.rfind('_') + 1));
    return name.starts_with("mt-") || name.starts_with("mt:");
}

/// The entries of both, which have no gene in common.
inline AnyCounts overlaid(AnyCounts first, AnyCounts second) {
    const std::size_t n = first.n_cells(), width = first.n_genes();
    return {n, width, [width, a = std::move(first), b = std::move(second)](std::size_t from, std::size_t to) {
                Csr<> out{.width = width};
                const auto own = a.block(from, to), other = b.block(from, to);
                for (std::size_t i = 0; i < to - from; ++i) {
                    out.append_cell(own.genes(i), own.counts(i));
                    out.offsets.pop_back();
                    out.append_cell(other.genes(i), other.counts(i));
                }
                sort_genes(out);
                return AnyCounts::Block(std::move(out));
            }};
}

/// "type 1" is the largest.
inline io::Strings names_by_size(const sweep::Results<float>& results) {
    std::vector<double> sizes(results.mixture.n_types(), 1);
    for (const sweep::CellFit& fit : results.fits) ++sizes[fit.type];
    const auto ranks =
        columns_of(best_of(sizes.size(), sizes.size(), [&](std::size_t k) { return sizes[k]; }), sizes.size());
    io::Strings names;
    for (const auto rank : ranks) names.push_back(concat("type ", rank + 1));
    return names;
}

inline void annotate_cells(io::Table& obs, const sweep::Results<float>& results, const io::Strings& types,
                           const std::vector<std::uint32_t>& given, Json& summary) {
    const auto add = [&]<class Value>(const char* name, Value, const auto& value_of) {
        std::vector<Value> values(results.fits.size());
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Value>(value_of(results.fits[i], i));
        put(obs, {name, std::move(values)}, summary);
    };
    std::vector<std::uint32_t> labels;
    for (std::size_t i = 0; i < results.fits.size(); ++i) {
        const std::uint32_t own = given.empty() ? sweep::no_type : given[results.calls.cells[i]];
        labels.push_back(own != sweep::no_type ? own : results.fits[i].type);
    }
    const io::Groups in_use = io::groups_of(io::categorical("", types, labels));
    put(obs, io::categorical("celltype", in_use.names, in_use.labels), summary);
    add("z_hat", std::int64_t{}, [](const auto& fit, std::size_t) { return fit.type + 1; });
    add("alpha_hat", float{}, [](const auto& fit, std::size_t) { return fit.alpha; });
    add("contamination_fraction", float{},
        [&](const auto& fit, std::size_t) { return fit.contamination(results.mixture.beta); });
    add("doublet_score", float{}, [](const auto& fit, std::size_t) { return fit.doublet_score; });
    add("is_doublet", std::uint8_t{}, [](const auto& fit, std::size_t) { return fit.is_doublet(); });
    add("total_counts", float{}, [&](const auto&, std::size_t i) { return results.totals[i]; });
    add("pct_counts_mt", float{}, [&](const auto&, std::size_t i) {
        return 100 * results.mitochondrial_totals[i] / std::max(results.totals[i], 1e-30F);
    });
    add("no_counts", std::uint8_t{}, [&](const auto&, std::size_t i) { return results.totals[i] == 0; });
}

}  // namespace detail

/// Returns the summary that is also stored in the result.
inline Json sweep_file(const SweepJob& job, const Settings& settings = {}) {
    const io::ResultFile output(job.output, files_behind(job));
    io::ReadOptions reading = settings.reading;
    reading.prefer_raw = true;
    detail::notify(settings.progress, {"reading"});
    io::Dataset data = io::read(job.input, reading);
    Json summary = begin_summary("sweep", settings, options_of(job));
    summary.update({{"input", data.source.string()}, {"fingerprint", job.fingerprint}});
    note_source(summary, data);
    return io::naming(data.source, [&] {
        const std::size_t width = data.var.size();
        const auto features = io::features_of_type(data.var, settings.feature_type);
        const AnyCounts counts = map_genes(data.counts, detail::columns_of(features, width), features.size());
        const io::Strings symbols = detail::take(data.var.index, features);
        io::Groups labels = detail::known_labels(job, data, summary);
        sweep::Known known{detail::known_cells(job, data, summary), std::move(labels.labels),
                           detail::known_load_groups(job, data)};
        for (std::size_t g = 0; g < symbols.size(); ++g)
            known.mitochondrial.push_back(detail::is_mitochondrial(symbols[g]));
        sweep::Options options = job.options;
        options.seed = settings.seed, options.progress = settings.progress,
        options.memory = reading.memory - data.bytes_held;
        const auto results = sweep::fit(counts, known, options);

        const auto& cells = results.calls.cells;
        const bool labelled = !known.labels.empty() && std::any_of(cells.begin(), cells.end(), [&](auto i) {
            return known.labels[i] != sweep::no_type;
        });
        const io::Strings types = labelled ? labels.names : detail::names_by_size(results);
        io::keep_cells(data, cells);
        add_warnings(summary, results.warnings);
        detail::annotate_cells(data.obs, results, types, known.labels, summary);
        detail::summarise_sweep(summary, counts, results, symbols, types, detail::places_of(data));

        const auto widened = [&](const auto* values, float* out) {
            for (std::size_t j = 0; j < features.size(); ++j) out[features[j]] = static_cast<float>(values[j]);
        };
        auto shares = zeros<float>(2, width), profiles = zeros<float>(results.mixture.n_types(), width);
        widened(results.mixture.ambient.data(), view(shares)[0]);
        widened(results.mixture.bulk.data(), view(shares)[1]);
        for (std::size_t k = 0; k < n_rows(profiles); ++k)
            widened(view(results.mixture.profiles)[k], view(profiles)[k]);
        put(data.var, {"ambient_hat", std::vector(view(shares)[0], view(shares)[1])}, summary);
        put(data.var, {"bulk_hat", std::vector(view(shares)[1], view(shares)[2])}, summary);

        const io::Extras extras{.sparse_layers = {{"raw", data.counts}},
                                .uns = {{"limpid", record_of(summary)},
                                        {"beta_hat", results.mixture.beta},
                                        {"loglike", results.convergence.log_likelihood}},
                                .uns_arrays = {io::array_column("p_hat", profiles)}};
        AnyCounts clean = map_genes(sweep::cleaned(counts, results), features, width);
        if (features.size() < width) {
            std::vector<std::uint32_t> others(width);
            std::iota(others.begin(), others.end(), 0U);
            for (const auto g : features) others[g] = no_column;
            clean = detail::overlaid(clean, map_genes(data.counts, others, width));
        }
        data.counts = clean;
        output.write(data, extras, settings.progress);
        return summary;
    });
}

}  // namespace limpid::pipeline
