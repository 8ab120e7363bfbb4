#pragma once

// What `sweep` takes from the user's tables of barcodes: which are cells, and their labels.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/io/barcode_lists.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/study/raw_input.hpp>

namespace limpid::pipeline {
namespace detail {

/// False too if the text could not be a path at all, as a column's name may not.
inline bool names_a_file(const std::string& text) {
    std::error_code ignored;
    return std::filesystem::exists(text, ignored);
}

inline void warn_of_unmatched(const io::MatchedTable& table, const Path& source, std::vector<Warning>& warnings) {
    if (table.unmatched == 0) return;
    warnings.push_back(
        {"unmatched_barcodes",
         fmt::format("{} barcodes of {} are not in the matrix, and were ignored. Check that both are of one sample.",
                     table.unmatched, source.string())});
}

/// A table whose further columns are not understood is a list of cells only if its barcodes look like cells. Otherwise
/// one of those columns holds the calls, as a probability or a word.
inline io::Flags cells_in(const io::MatchedTable& table, const io::Dataset& data, const Settings& settings) {
    constexpr double most_empties = 0.5;  // a list may hold many small cells that limpid would not call
    io::Flags is_cell = io::cells_of(table, data.obs.size());
    if (!io::has_unread_columns(table)) return is_cell;
    const auto listed = indices_where(is_cell.size(), [&](std::size_t i) { return is_cell[i] != 0; });
    expect(
        study::share_of_empties(data, listed, settings.feature_type) <= most_empties,
        "most of its barcodes look like empty droplets, and no column says which are cells. Add a column of true and "
        "false headed is_cell, or list the cells' barcodes alone");
    return is_cell;
}

}  // namespace detail

/// Which of the barcodes of `data` a table calls cells. Messages call the table `source`.
inline io::Flags cells_listed(const io::MatchedTable& table, const Path& source, const io::Dataset& data,
                              const Settings& settings, std::vector<Warning>& warnings) {
    detail::warn_of_unmatched(table, source, warnings);
    return io::naming(source, [&] { return detail::cells_in(table, data, settings); });
}

/// The same for their labels.
inline io::Groups labels_listed(const io::MatchedTable& table, const Path& source, const io::Dataset& data,
                                std::vector<Warning>& warnings) {
    detail::warn_of_unmatched(table, source, warnings);
    return io::naming(source, [&] { return io::labels_of(table, data.obs.size()); });
}

/// Nothing unless `labels` names a file. A column of that name comes first.
inline std::optional<io::Groups> read_labels(const std::string& labels, const io::Dataset& data,
                                             std::vector<Warning>& warnings) {
    if (labels.empty() || data.obs.find(labels) != nullptr) return std::nullopt;
    detail::expect(detail::names_a_file(labels), "--labels {} is neither a file nor a column; the columns are {}",
                   io::shown(labels), data.obs.listed_names());
    return labels_listed(io::read_barcode_table(labels, data.obs.index), labels, data, warnings);
}

}  // namespace limpid::pipeline
