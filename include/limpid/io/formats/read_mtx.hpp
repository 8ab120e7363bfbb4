#pragma once

// A MatrixMarket file with its lists of barcodes and features, under the names that each quantifier gives them.

#include <algorithm>
#include <string>
#include <vector>

#include <limpid/io/text/delimited.hpp>
#include <limpid/io/text/matrix_market.hpp>

namespace limpid::io {

/// In lower case, and without `.gz`.
inline std::string plain_name(const Path& file) {
    const std::string name = lower(file.filename().string());
    return name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
}

/// A folder's entries in order of name, without hidden ones.
inline std::vector<Path> entries_of(const Path& folder) {
    std::vector<Path> entries;
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, failure)) {
        if (!entry.path().filename().string().starts_with('.')) entries.push_back(folder / entry.path().filename());
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

namespace detail {

/// The list beside `matrix` that ends in one of `endings` and whose prefix is the longest that the matrix's name
/// shares.
inline Path list_beside(const Path& matrix, std::initializer_list<std::string_view> endings) {
    const std::string own = plain_name(matrix);
    Path best;
    std::size_t longest = 0;
    for (const Path& file : entries_of(matrix.parent_path())) {
        const std::string name = plain_name(file);
        for (const auto ending : endings) {
            const std::size_t prefix = name.size() - ending.size();
            if (name.ends_with(ending) && own.starts_with(name.substr(0, prefix)) && prefix + 1 > longest)
                best = file, longest = prefix + 1;
        }
    }
    return best;
}

inline bool is_list_heading(std::string_view field) {
    const std::string name = heading(field);
    for (const char* known : {"x", "id", "barcode", "barcodes", "cell", "cell_id", "bc_wells", "gene", "genes",
                              "gene_id", "gene_ids", "feature_id"}) {
        if (name == known) return true;
    }
    return false;
}

/// The columns of a list, named by its header if it has one.
inline std::vector<Column> read_list(const Path& file) {
    return naming(file, [&] {
        std::vector<Strings> columns;
        Record header;
        const auto take = [&](const Record& record) {
            if (columns.empty() && header.empty() && is_list_heading(record[0]))
                return static_cast<void>(header = record);
            if (columns.empty()) columns.resize(std::max(record.size(), header.size()));
            for (std::size_t c = 0; c < columns.size(); ++c)
                columns[c].push_back(c < record.size() ? std::string_view(record[c]) : "");
        };
        for_records(TextFile(file).all(), take, "\t,;");
        require(!columns.empty(), "it is empty");
        std::vector<Column> named;
        for (std::size_t c = 0; c < columns.size(); ++c)
            named.push_back({c < header.size() ? header[c] : "", std::move(columns[c])});
        return named;
    });
}

/// Numbers if every value is one, else categories.
inline Column typed(const Column& text, const std::string& name) {
    const auto& strings = std::get<Strings>(text.values);
    std::vector<double> numbers(strings.size());
    for (std::size_t i = 0; i < strings.size(); ++i) {
        const std::string_view field = strings[i];
        const auto parsed = std::from_chars(field.data(), field.data() + field.size(), numbers[i]);
        if (parsed.ec != std::errc() || parsed.ptr != field.data() + field.size() ||
            (field.size() > 1 && field[0] == '0' && field[1] != '.')) {
            return categorical_of(name, strings.size(), [&](std::size_t row) { return strings[row]; });
        }
    }
    return {name, std::move(numbers)};
}

inline Table read_features(const Path& file, const Path& symbols) {
    auto columns = read_list(file);
    if (columns.size() == 1 && !symbols.empty()) columns.push_back(read_list(symbols)[0]);
    const Strings& ids = std::get<Strings>(columns[0].values);
    if (columns.size() == 1) return {ids};
    if (columns[1].size() != ids.size()) throw FileError(symbols, "it does not have one name for each gene id");
    Table var{.index = {}, .columns = {{"gene_ids", ids}}};
    for (std::size_t g = 0; g < ids.size(); ++g)
        var.index.push_back(columns[1].text(g).empty() ? std::string(ids[g]) : columns[1].text(g));
    const char* unnamed[] = {"feature_types", "chromosome", "start", "end"};
    for (std::size_t c = 2; c < columns.size(); ++c) {
        if (!columns[c].name.empty() || c < 6)
            var.put(typed(columns[c], columns[c].name.empty() ? unnamed[c - 2] : columns[c].name));
    }
    return var;
}

}  // namespace detail

inline Path barcodes_beside(const Path& matrix) {
    Path list = detail::list_beside(matrix, {"barcodes.tsv", "barcodes.txt", "barcodes.csv", "cell_metadata.csv"});
    detail::require(!list.empty(),
                    "no list of barcodes (such as barcodes.tsv.gz) lies beside it; keep the three files together");
    return list;
}

inline Dataset read_mtx(const Path& matrix, const ReadOptions& options) {
    const Path barcodes = barcodes_beside(matrix);
    const Path features = detail::list_beside(matrix, {"features.tsv", "genes.tsv", "genes.txt", "features.txt",
                                                       "features.csv", "all_genes.csv", "genes.csv"});
    detail::require(!features.empty(),
                    "no list of features (such as features.tsv.gz) lies beside it; keep the three files together");
    Dataset data{.format = "MatrixMarket"};
    data.var = detail::read_features(features, detail::list_beside(matrix, {"genes.names.txt"}));
    auto columns = detail::read_list(barcodes);
    data.obs.index = std::move(std::get<Strings>(columns[0].values));
    for (std::size_t c = 1; c < columns.size(); ++c) {
        if (!columns[c].name.empty()) data.obs.put(detail::typed(columns[c], columns[c].name));
    }
    const bool cells_in_rows =
        plain_name(barcodes).ends_with("cell_metadata.csv") || plain_name(features).ends_with("genes.txt");
    TextFile text(matrix);
    data.hold(parse_matrix_market(text, data.obs.size(), data.var.size(), cells_in_rows, options.memory));
    return data;
}

}  // namespace limpid::io
