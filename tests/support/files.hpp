#pragma once

// For tests of data sets and files: a scratch folder, counts as text, and checks on what is refused.

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>

#include "support/common.hpp"

namespace support {

/// A new folder that is removed again.
class Folder {
public:
    Folder() : path_(std::filesystem::temp_directory_path() / fmt::format("limpid-test-{}", std::random_device()())) {
        std::filesystem::create_directory(path_);
    }
    ~Folder() { std::filesystem::remove_all(path_); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    /// Writes a file, and any folders in its name, and returns its path.
    std::filesystem::path write(const std::string& name, std::string_view text) const {
        std::filesystem::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name, std::ios::binary) << text;
        return path_ / name;
    }

private:
    std::filesystem::path path_;
};

/// A file's bytes; none if it is absent.
inline std::string contents(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), std::istreambuf_iterator<char>()};
}

/// The counts with their names: "cell0 geneA=1 geneB=2; cell1;"
inline std::string spelt(const limpid::io::Dataset& data) {
    std::vector<std::string> cells;
    visit_cells(data.counts, 0, data.obs.size(), [&](std::size_t cell, const auto& genes, const auto& values) {
        std::string text(data.obs.index[cell]);
        for (std::size_t j = 0; j < genes.size(); ++j) {
            text += fmt::format(" {}={:g}", data.var.index[genes[j]], values[j]);
        }
        cells.push_back(fmt::format("{};", text));
    });
    return fmt::format("{}", fmt::join(cells, " "));
}

/// Each row's text, with commas between: "a,,3"
inline std::string spelt_column(const limpid::io::Column& column) {
    std::vector<std::string> rows(column.size());
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = column.text(row);
    return fmt::format("{}", fmt::join(rows, ","));
}

/// The message of the InputError that `work` throws; empty if it throws none.
template <class Work>
std::string refusal(const Work& work) {
    try {
        work();
    } catch (const limpid::InputError& error) {
        return error.what();
    }
    return "";
}

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace support

/// Checks that the expression throws an InputError whose message has `cause` in it.
#define CHECK_REFUSED(expression, cause)                                                   \
    do {                                                                                   \
        const std::string said = support::refusal([&] { static_cast<void>(expression); }); \
        CHECK_MESSAGE(support::has(said, cause), said);                                    \
    } while (false)
