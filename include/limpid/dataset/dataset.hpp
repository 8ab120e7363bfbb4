#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/memory.hpp>
#include <limpid/dataset/table.hpp>

namespace limpid::io {

using Path = std::filesystem::path;

inline constexpr std::size_t most_barcodes = 200'000'000, most_features = 5'000'000;
inline constexpr std::uint64_t most_entries = 100'000'000'000;

inline void check_limits(std::uint64_t barcodes, std::uint64_t features, std::uint64_t entries = 0) {
    detail::require(barcodes <= most_barcodes && features <= most_features && entries <= most_entries, "it claims ",
                    barcodes, " barcodes, ", features, " features and ", entries, " entries; the limits are ",
                    most_barcodes, ", ", most_features, " and ", most_entries,
                    ". If the file is not damaged, split it");
}

enum class Rows { detect, genes, cells };

struct ReadOptions {
    std::string layer = {};    ///< X, raw or a layer's name; by default the one that holds the counts
    bool prefer_raw = false;   ///< which matrix of a Cell Ranger or STARsolo folder to take
    bool any_values = false;   ///< accept values that are not counts
    Rows rows = Rows::detect;  ///< of a dense text table
    double memory = usable_memory();
    /// A matrix of more bytes than this, or than an eighth of `memory`, stays on disk if its format allows.
    double most_held = 400e6;

    bool holds(double bytes) const { return bytes <= std::min(most_held, memory / 8); }
};

/// A count matrix and its annotations. Each cell's genes ascend.
struct Dataset {
    AnyCounts counts = {};
    Table obs = {};   ///< indexed by barcode
    Table var = {};   ///< indexed by gene symbol; may have `gene_ids` and `feature_types`
    Table obsm = {};  ///< arrays with one row a cell; the index is unused
    std::map<std::string, Table> obsm_tables = {};
    std::map<std::string, AnyCounts> obsm_sparse = {};

    Path source = {};  ///< the file that the counts came from
    std::string format = {};
    std::string matrix = {};      ///< which of the file's matrices, if it may hold several
    std::string not_counts = {};  ///< what the values seem to be, if not counts
    Path cell_calls = {};         ///< the filtered matrix that lies beside a raw one
    double bytes_held = 0;        ///< of counts in memory

    /// Ids where the file has them, else symbols.
    Strings gene_ids() const {
        const Column* ids = id_column();
        Strings result;
        for (std::size_t g = 0; g < var.size(); ++g) {
            const std::string id = ids == nullptr ? "" : ids->text(g);
            result.push_back(id.empty() ? var.index[g] : id);
        }
        return result;
    }

    const Column* id_column() const {
        for (const char* name : {"gene_ids", "gene_id", "ensembl_id"}) {
            if (const Column* column = var.find(name)) return column;
        }
        return nullptr;
    }

    void hold(Csr<> matrix_in_memory) {
        bytes_held = 8.0 * static_cast<double>(matrix_in_memory.n_stored() + matrix_in_memory.n_cells());
        counts = AnyCounts(std::move(matrix_in_memory));
    }
};

/// `cells` must ascend.
inline void keep_cells(Dataset& data, const std::vector<std::uint32_t>& cells) {
    if (cells.size() == data.obs.size()) return;
    data.counts = select_cells(data.counts, cells);
    data.obs = take_rows(data.obs, cells);
    for (Column& array : data.obsm.columns) array = take_rows(array, cells);
    for (auto& [name, table] : data.obsm_tables) table = take_rows(table, cells);
    for (auto& [name, sparse] : data.obsm_sparse) sparse = select_cells(sparse, cells);
}

inline Column array_column(std::string name, View<const float> matrix) {
    std::vector<float> values(matrix.rows * matrix.cols);
    detail::copy(matrix, View<float>(values.data(), matrix.rows, matrix.cols));
    return {.name = std::move(name), .values = std::move(values), .row_shape = {matrix.cols}};
}

inline Matrix<float> matrix_of(const Column& array) {
    auto matrix = uninitialised<float>(array.size(), array.width());
    for (std::size_t i = 0; i < matrix.size(); ++i) matrix.data()[i] = static_cast<float>(array.number(i));
    return matrix;
}

/// The features of one type: the one named, else Gene Expression, else the file's only type.
inline std::vector<std::uint32_t> features_of_type(const Table& var, std::string_view wanted = {}) {
    std::vector<std::uint32_t> chosen(var.size());
    std::iota(chosen.begin(), chosen.end(), 0U);
    const std::string name = lower(wanted.empty() ? "Gene Expression" : wanted);
    // Some atlases use the singular for biotypes, which are all gene expression.
    const Column *plural = var.find("feature_types"), *column = plural != nullptr ? plural : var.find("feature_type");
    const Groups types = column != nullptr ? groups_of(*column) : Groups{};
    Flags matches;
    for (std::size_t t = 0; t < types.names.size(); ++t) matches.push_back(lower(types.names[t]) == name);
    if (std::count(matches.begin(), matches.end(), 1) > 0) {
        std::erase_if(chosen,
                      [&](std::uint32_t g) { return types.labels[g] == UINT32_MAX || !matches[types.labels[g]]; });
        return chosen;
    }
    detail::require((wanted.empty() && (plural == nullptr || types.names.size() <= 1)) ||
                        (column == nullptr && name == "gene expression"),
                    "no feature is of type ", shown(wanted.empty() ? "Gene Expression" : wanted), "; the types are ",
                    listed(types.names), ". Name one with --feature-type");
    return chosen;
}

/// An InputError whose message already names its file.
struct FileError : InputError {
    FileError(const Path& file, std::string_view cause) : InputError(concat(file.string(), ": ", cause)) {}
};

/// Runs `work`, putting the file's name before any complaint about the input.
template <class Work>
auto naming(const Path& file, const Work& work) {
    try {
        return work();
    } catch (const FileError&) {
        throw;
    } catch (const InputError& error) {
        throw FileError(file, error.what());
    }
}

}  // namespace limpid::io
