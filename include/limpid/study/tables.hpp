#pragma once

// The job of `limpid tables`, and of the tables of `limpid run`: the marker genes of each group of cells, and each
// sample's counts summed by group. Both come from counts that are not batch-corrected, and leave out doublets and cells
// of poor quality.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/match_genes.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/study/detail/named_groups.hpp>
#include <limpid/study/detail/own_labels.hpp>
#include <limpid/study/detail/rounded.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/markers.hpp>
#include <limpid/study/packed_counts.hpp>
#include <limpid/study/samples.hpp>

namespace limpid::study {

/// Which columns of obs to go by.
struct TablesRequest {
    std::string by = "cluster";  ///< cells without a value in it are left out
    SampleColumns samples = {};
};

/// The cells of one sample in one group.
struct Pseudobulk {
    std::size_t sample = 0;  ///< in Tables::samples
    std::size_t group = 0;   ///< in Tables::groups
    std::size_t cells = 0;
    PackedCounts counts = {};  ///< of each gene, rounded, as tests of differential expression take them
};

/// Both tables. Genes are those of the wanted feature type.
struct Tables {
    std::string by = {};      ///< the column, as obs has it
    io::Strings groups = {};  ///< its labels
    io::GeneNames genes = {};
    Samples samples = {};
    std::vector<std::vector<Marker>> markers = {};  ///< of each group, best first, to three significant digits
    std::vector<Pseudobulk> pseudobulks = {};       ///< by sample and then by group; none is without cells
    std::vector<io::Flags> measured = {};           ///< samples x genes; where it is false, a count means nothing
    std::vector<std::string> notes = {};            ///< whole sentences on what was found and what was left out
    std::vector<Warning> warnings = {};
};

/// To find the markers of a study's groups, and to hold its pseudobulks.
inline double bytes_of_tables(const MatrixSize& study, std::size_t samples, std::size_t groups) {
    constexpr double per_count = 2;  // packed, with the run of zeros before it
    const double counts = std::min(static_cast<double>(samples * groups) * study.genes, study.entries);
    return per_count * counts + static_cast<double>(samples) * study.genes + bytes_of_markers(groups, study.genes);
}

/// The same of a study at hand.
inline double bytes_of_tables(const io::Dataset& study, std::size_t samples, std::size_t groups) {
    MatrixSize size = io::shape_of(study);
    size.entries = expected_entries(study.counts);
    return bytes_of_tables(size, samples, groups);
}

namespace detail {

/// Sums the blocks of a sample, and adds its pseudobulks to the tables after the last. It borrows those.
class PseudobulkMaker {
public:
    explicit PseudobulkMaker(Tables& tables) : tables_(tables) {}

    void add(std::size_t sample, const MarkerBlock& block) {
        io::Flags& measured = tables_.measured[sample];
        measured.resize(block.measured.size(), 1);
        for (std::size_t g = 0; g < measured.size(); ++g) measured[g] &= block.measured[g];
        for (std::size_t row = 0; row < block.groups.size(); ++row) {
            Sums& own = by_group_[block.groups[row]];
            own.cells += static_cast<std::size_t>(block.sums.cells[row]);
            own.counts.resize(measured.size());
            for (std::size_t g = 0; g < measured.size(); ++g) own.counts[g] += block.sums.counts(row, g);
        }
        if (block.ends_set) end_sample(sample);
    }

private:
    struct Sums {
        std::size_t cells = 0;
        std::vector<double> counts = {};
    };

    void end_sample(std::size_t sample) {
        constexpr double largest_count = 4e9;  // fits in 32 bits
        const auto whole = [&](double sum) {
            return static_cast<std::uint32_t>(std::min(std::round(sum), largest_count));
        };
        std::vector<std::uint32_t> counts(tables_.measured[sample].size());
        for (const auto& [group, own] : by_group_) {
            std::ranges::transform(own.counts, counts.begin(), whole);
            tables_.pseudobulks.push_back(
                {.sample = sample, .group = group, .cells = own.cells, .counts = PackedCounts(counts)});
        }
        by_group_.clear();
    }

    Tables& tables_;
    std::map<std::uint32_t, Sums> by_group_;
};

inline std::vector<std::vector<Marker>> rounded_markers(const MarkerFinder& finder) {
    auto markers = finder.markers();
    for (auto& of_group : markers) {
        for (Marker& marker : of_group) {
            marker.effect = rounded(marker.effect);
            marker.log2_change = rounded(marker.log2_change);
            marker.detected_in = rounded(marker.detected_in);
            marker.detected_out = rounded(marker.detected_out);
        }
    }
    return markers;
}

/// Whether the blocks' cells are so mingled that reading one block from disk would take a read for every few cells.
inline bool are_mingled(const std::vector<std::uint32_t>& blocks) {
    constexpr std::size_t cells_per_read = 100;  // with fewer, a compressed chunk is inflated over and over
    std::size_t changes = 0;
    for (std::size_t cell = 1; cell < blocks.size(); ++cell) changes += blocks[cell] != blocks[cell - 1] ? 1 : 0;
    return changes * cells_per_read > blocks.size();
}

/// Refuses a job that the budget cannot hold, and spends any that is to spare on counts that are slow to read.
inline void make_room(const io::Dataset& result, const Tables& tables, const Blocks& blocks, Features& genes,
                      const Settings& settings) {
    const double needed = bytes_of_tables(result, tables.samples.groups.names.size(), tables.groups.size());
    const Budget budget{settings.memory, bytes_of_input(result)};
    budget.require(needed, "summing these samples");
    if (result.counts.resident() || !are_mingled(blocks.groups.labels)) return;
    const double to_load = 2 * io::csr_bytes(static_cast<std::uint64_t>(expected_entries(result.counts)));
    if (to_load < (budget.left() - needed) / 2) genes.counts = held_in_memory(genes.counts);  // half, as it is a guess
}

/// The groups in which `sweep` cleaned each sample are easily taken for an annotation.
inline void warn_of_own_labels(Tables& tables, const io::Table& obs) {
    const auto is_own = [&](std::string_view label) {
        return label.find('|') != std::string_view::npos && (tables.by == "z_hat" || is_found_type(label));
    };
    const auto own = indices_where(tables.groups.size(), [&](std::size_t k) { return is_own(tables.groups[k]); });
    if (!has_been_swept(obs) || own.empty()) return;
    tables.warnings.push_back(
        {"cleaning_groups",
         fmt::format("{} holds the groups in which each sample was cleaned, such as {}. They are not matched across "
                     "samples, so no test can compare them. Use --by cluster, or a column with your own annotation.",
                     io::shown(tables.by), io::shown(tables.groups[own[0]]))});
}

inline void note_choices(Tables& tables, const io::Dataset& result, const io::Groups& groups,
                         const TablesRequest& request) {
    const io::Table& obs = result.obs;
    const Samples& samples = tables.samples;
    const auto note = [&](bool applies, std::string sentence) {
        if (applies) tables.notes.push_back(std::move(sentence));
    };
    const auto note_missing = [&](std::size_t cells, const std::string& column) {
        note(cells > 0, fmt::format("{} cells have no value in {}, and were left out.", cells, io::shown(column)));
    };
    note(request.samples.sample.empty() && samples.column != "sample",
         fmt::format("{}. Name the column of your replicates with --sample.",
                     samples.column.empty() ? "All cells were taken as one sample"
                                            : "The samples were taken from " + io::shown(samples.column)));
    note(!samples.passed_over.empty(), fmt::format("Too many cells have no value in {} for it to name the samples.",
                                                   io::listed(samples.passed_over)));
    note(has_lost_its_panels(result),
         "The cells differ in obs['gene_panel'], and var['unmeasured_in'] is gone. So a gene is NA in a panel in which "
         "no cell has it. anndata.concat keeps that column with merge='same'.");
    note(!samples.parted_by.empty(),
         fmt::format("Cells of one sample that differ in {} were summed apart. --condition names what is under study.",
                     io::listed(samples.parted_by)));
    note(obs.find("batch") != nullptr && samples.facts.find("batch") == nullptr,
         "A sample's cells of several batches were summed together. --condition batch keeps them apart.");
    const auto unfit = std::ranges::count(unfit_cells(obs), 1);
    note(unfit > 0, fmt::format("{} doublets and cells of poor quality were left out.", unfit));
    note_missing(groups.n_missing, tables.by);
    note_missing(samples.groups.n_missing, samples.column);
    const auto bare = indices_where(groups.names.size(), [&](std::size_t k) { return tables.markers[k].empty(); });
    note(!bare.empty(),
         fmt::format("No gene marks these within their samples: {}.", io::listed(take(groups.names, bare))));
}

}  // namespace detail

/// The tables of any data set of cells, such as a result of `integrate`, `apply` or `sweep`.
template <class = void>
Tables tables(const io::Dataset& result, const TablesRequest& request = {}, const Settings& settings = {}) {
    io::check_annotations_fit(result);
    const io::Column& column = result.obs.at(result.obs.find(request.by) ? request.by : io::storable(request.by));
    const io::Groups groups = detail::named_groups(column);
    detail::Features genes = detail::features_of(result, settings.feature_type);
    Tables made{.by = column.name,
                .groups = groups.names,
                .genes = {detail::take(result.gene_ids(), genes.places), io::made_unique(genes.symbols)},
                .samples = samples_of(result.obs, request.samples)};
    const detail::Blocks blocks = detail::blocks_of(result.obs, made.samples.groups);
    detail::make_room(result, made, blocks, genes, settings);

    const std::size_t n_samples = made.samples.groups.names.size();
    made.measured.resize(n_samples);
    detail::PseudobulkMaker pseudobulks(made);
    const auto sum = [&](std::size_t sample, const MarkerBlock& block) {
        detail::notify(settings.progress, {"summing by sample", sample, n_samples});
        pseudobulks.add(sample, block);
    };
    made.markers = detail::rounded_markers(detail::compare_in_blocks(result, genes, blocks, groups, sum));
    detail::note_choices(made, result, groups, request);
    detail::warn_of_own_labels(made, result.obs);
    return made;
}

}  // namespace limpid::study
