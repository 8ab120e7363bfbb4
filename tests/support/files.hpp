#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include <limpid/dataset/dataset.hpp>

#include "support/common.hpp"

namespace support {

/// A new folder that is removed again.
class Folder {
public:
    Folder() : path_(std::filesystem::temp_directory_path() / limpid::concat("limpid-test-", std::random_device()())) {
        std::filesystem::create_directory(path_);
    }
    ~Folder() { std::filesystem::remove_all(path_); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    std::filesystem::path write(const std::string& name, std::string_view text) const {
        std::filesystem::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name, std::ios::binary) << text;
        return path_ / name;
    }

private:
    std::filesystem::path path_;
};

inline std::string contents(const std::filesystem::path& file) {
    return limpid::concat(std::ifstream(file, std::ios::binary).rdbuf());
}

/// "cell0 geneA=1 geneB=2; cell1;"
inline std::string spelt(const limpid::io::Dataset& data) {
    std::string text;
    visit_cells(data.counts, 0, data.obs.size(), [&](std::size_t cell, const auto& genes, const auto& values) {
        text += limpid::concat(cell > 0 ? " " : "", data.obs.index[cell]);
        for (std::size_t j = 0; j < genes.size(); ++j)
            text += limpid::concat(' ', data.var.index[genes[j]], '=', values[j]);
        text += ';';
    });
    return text;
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

#define CHECK_REFUSED(expression, cause)                                                   \
    do {                                                                                   \
        const std::string said = support::refusal([&] { static_cast<void>(expression); }); \
        CHECK_MESSAGE(support::has(said, cause), said);                                    \
    } while (false)
