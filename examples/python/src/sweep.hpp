#pragma once

// limpid.sweep

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/pipeline/barcode_tables.hpp>
#include <limpid/study/sweep.hpp>

#include "job.hpp"

namespace python {

/// What `cells` or `labels` says of barcodes. limpid/_barcodes.py gives it in one of three forms.
struct Barcodes {
    io::Path source;                         ///< a file, or else the keyword
    std::optional<io::Table> by_name = {};   ///< some barcodes, with any columns on them
    std::optional<io::Column> of_each = {};  ///< a value for each barcode of the matrix

    static std::optional<Barcodes> of(const Keywords& keywords, const std::string& name) {
        const nb::object given = keywords[name];
        if (given.is_none()) return std::nullopt;
        if (nb::isinstance<nb::str>(given)) return Barcodes{nb::cast<std::string>(given)};
        if (nb::hasattr(given, "index")) return Barcodes{name, table_from(given)};
        return Barcodes{.source = name, .of_each = column_from(given, name)};
    }
};

inline study::CellCalls calls_of(const Barcodes& cells, const io::Dataset& data, const pipeline::Settings& settings,
                                 std::vector<limpid::Warning>& warnings) {
    if (cells.of_each) return {std::get<io::Flags>(cells.of_each->values), cells.source.string()};
    const io::MatchedTable table = io::naming(cells.source, [&] {
        const io::Strings& barcodes = data.obs.index;
        return cells.by_name ? io::match_cells(*cells.by_name, barcodes)
                             : io::read_barcode_table(cells.source, barcodes);
    });
    return {pipeline::cells_listed(table, cells.source, data, settings, warnings), cells.source.string()};
}

/// Each label is matched with a mark before it, so that none passes for a barcode, or for a file's way to write
/// "missing".
inline io::Groups labels_by_name(const io::Table& given, const io::Path& source, const io::Dataset& data,
                                 std::vector<limpid::Warning>& warnings) {
    std::vector<io::Record> records{{"barcode", "celltype"}};
    for (std::size_t row = 0; row < given.size(); ++row) {
        const std::string label = given.columns.at(0).text(row);
        records.push_back({std::string(given.index[row]), label.empty() ? "" : fmt::format("#{}", label)});
    }
    const auto table = io::naming(source, [&] { return io::match_table(std::move(records), data.obs.index); });
    io::Groups groups = pipeline::labels_listed(table, source, data, warnings);
    const io::Strings marked = std::exchange(groups.names, {});
    for (const std::string_view name : marked) groups.names.push_back(name.substr(1));
    return groups;
}

inline std::optional<io::Groups> labels_of(const Barcodes& labels, const io::Dataset& data,
                                           std::vector<limpid::Warning>& warnings) {
    if (labels.of_each) return io::groups_of(*labels.of_each);
    if (labels.by_name) return labels_by_name(*labels.by_name, labels.source, data, warnings);
    return pipeline::read_labels(labels.source.string(), data, warnings);
}

inline study::SweepRequest sweep_request(const Job& job) {
    const Keywords& keywords = job.keywords();
    study::SweepRequest request{.provenance = pipeline::provenance_of(job.settings())};
    if (keywords.asks_for_published()) request.options.estimator = limpid::sweep::Estimator::published;
    request.options = keywords.tuned(request.options);
    keywords.read("expect_cells", request.options.calling.expect_cells, 1, cli::most_expected_cells);
    keywords.read("fractional", request.options.fractional);
    keywords.read("load_groups", request.load_groups);
    keywords.read("library", request.libraries.column);
    keywords.read("one_library", request.libraries.one);
    expect(!request.libraries.one || request.libraries.column.empty(), "--library excludes --one-library");
    return request;
}

inline Made sweep(Job& job, nb::handle adata) {
    const Input input = job.add_input(adata);
    study::SweepRequest request = sweep_request(job);
    const auto cells = Barcodes::of(job.keywords(), "cells");
    const auto labels = Barcodes::of(job.keywords(), "labels");
    request.provenance.options["cells"] = cells ? cells->source.string() : "";
    if (labels) request.labels = labels->source.string();
    const auto clean = [&] {
        io::Dataset data = job.read_counts(input);
        pipeline::note_source(data, request.provenance);
        if (labels) request.given_labels = labels_of(*labels, data, request.provenance.warnings);
        if (cells) request.calls = calls_of(*cells, data, job.settings(), request.provenance.warnings);
        return job.finish(study::sweep(std::move(data), std::move(request), pipeline::job_settings(job.settings())));
    };
    return job.run([&] { return io::naming(input.source, clean); });
}

}  // namespace python
