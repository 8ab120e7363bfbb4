#pragma once

// A study's marker genes and pseudobulk sums, from the cleaned counts without doublets.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/join.hpp>
#include <limpid/markers/markers.hpp>
#include <limpid/pipeline/sheet.hpp>
#include <limpid/pipeline/study.hpp>

namespace limpid::pipeline {

inline constexpr const char* table_names[] = {"markers.csv", "pseudobulk_counts.csv", "pseudobulk_groups.csv"};

namespace detail {

struct Pseudobulk {
    std::size_t sample, cluster, cells;
    std::vector<std::uint32_t> counts;
};

inline std::string marker_table(const GroupSums& sums, const io::Strings& genes, const io::Strings& ids) {
    std::string text = "cluster,rank,gene,gene_id,effect,log2_change,detected_in,detected_out\n";
    const auto markers = marker_genes(sums);
    for (std::size_t k = 0; k < markers.size(); ++k) {
        for (std::size_t rank = 0; rank < markers[k].size(); ++rank) {
            const Marker& m = markers[k][rank];
            text += concat(k, ',', rank + 1, ',', io::csv_field(genes[m.gene]), ',', io::csv_field(ids[m.gene]), ',',
                           rounded(m.effect), ',', rounded(m.log2_change), ',', rounded(m.detected_in), ',',
                           rounded(m.detected_out), '\n');
        }
    }
    return text;
}

/// Which of the study's genes a sample's file has.
inline io::Flags measured_in(const Path& file, const io::Dataset& study) {
    const io::Dataset own{.var = io::read_h5ad_var(file)};
    io::Flags measured(study.var.size());
    const auto places = io::match_genes({study.gene_ids(), study.var.index}, {own.gene_ids(), own.var.index});
    for (std::size_t g = 0; g < places.size(); ++g) measured[g] = places[g] != no_column;
    return measured;
}

}  // namespace detail

/// `files` are the cleaned samples of `sheet`, in its order, and `integrated` their integration.
inline void write_tables(const Path& integrated, const Sheet& sheet, const std::vector<Path>& files, const Path& folder,
                         const Settings& settings) {
    const io::Dataset data =
        io::read(integrated, {.layer = "X", .any_values = true, .memory = settings.reading.memory, .most_held = 0});
    const auto features = io::features_of_type(data.var, settings.feature_type);
    const AnyCounts counts = map_genes(data.counts, detail::columns_of(features, data.var.size()), features.size());
    const io::Column& clusters = data.obs.at("cluster");
    const io::Groups samples = io::groups_of(data.obs.at("sample"));
    const io::Flags doublets = detail::doublets_of(data.obs);
    std::vector<std::vector<std::uint32_t>> members(sheet.samples.size());
    for (std::uint32_t cell = 0; cell < doublets.size(); ++cell) {
        if (doublets[cell] == 0) members.at(samples.labels[cell]).push_back(cell);
    }
    std::vector<std::uint32_t> in_order(features.size());
    std::iota(in_order.begin(), in_order.end(), 0U);
    GroupSums all(clusters.n_values(), features.size());
    std::vector<detail::Pseudobulk> bulks;
    std::vector<io::Flags> measured;
    for (std::size_t s = 0; s < members.size(); ++s) {
        detail::notify(settings.progress, {"summing by cluster", s, members.size()});
        const auto codes = detail::take(*clusters.codes, members[s]);
        const GroupSums sums = group_sums(select_cells(counts, members[s]),
                                          std::vector<std::uint32_t>(codes.begin(), codes.end()), clusters.n_values());
        all.add(sums, in_order);
        measured.push_back(detail::take(detail::measured_in(files[s], data), features));
        for (std::size_t k = 0; k < sums.cells.size(); ++k) {
            if (sums.cells[k] == 0) continue;
            auto& bulk = bulks.emplace_back(detail::Pseudobulk{s, k, static_cast<std::size_t>(sums.cells[k]), {}});
            for (const double count : view(sums.counts).row(k))
                bulk.counts.push_back(static_cast<std::uint32_t>(std::min(std::round(count), 4e9)));
        }
    }
    const io::Strings genes = detail::take(data.var.index, features);
    io::write_text(io::Output(folder / table_names[0]),
                   detail::marker_table(all, genes, detail::take(data.gene_ids(), features)));

    std::string sums = "gene", groups = "group,sample,cluster,cells,batch";
    for (const auto& column : sheet.own_columns) groups += ',' + io::csv_field(column);
    for (const auto& bulk : bulks) {
        const Sample& sample = sheet.samples[bulk.sample];
        const std::string name = io::csv_field(concat(sample.name, '_', bulk.cluster));
        sums += ',' + name;
        groups += concat('\n', name, ',', io::csv_field(sample.name), ',', bulk.cluster, ',', bulk.cells, ',',
                         io::csv_field(sample.batch));
        for (const auto& value : sample.own) groups += ',' + io::csv_field(value);
    }
    for (std::size_t g = 0; g < genes.size(); ++g) {
        sums += '\n' + io::csv_field(genes[g]);
        for (const auto& bulk : bulks)
            (sums += ',') +=
                measured[bulk.sample][g] != 0 || bulk.counts[g] > 0 ? std::to_string(bulk.counts[g]) : "NA";
    }
    io::write_text(io::Output(folder / table_names[1]), sums += '\n');
    io::write_text(io::Output(folder / table_names[2]), groups += '\n');
}

}  // namespace limpid::pipeline
