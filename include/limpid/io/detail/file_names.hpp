#pragma once

// The names of files, by which their formats and their companions are known.

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <limpid/dataset/path.hpp>
#include <limpid/dataset/strings.hpp>

namespace limpid::io::detail {

inline bool ends_with_any(std::string_view text, Words endings) {
    return std::any_of(endings.begin(), endings.end(), [text](auto ending) { return text.ends_with(ending); });
}

/// A file's own name in lower case, and without `.gz`.
inline std::string plain_name(const Path& file) {
    constexpr std::string_view gzip_ending = ".gz";
    std::string name = lower(file.filename().string());
    if (name.ends_with(gzip_ending)) name.erase(name.size() - gzip_ending.size());
    return name;
}

inline bool is_named_as_mtx(const Path& file) { return plain_name(file).ends_with(".mtx"); }

inline bool is_named_as_hdf5(const Path& file) {
    return is_one_of(file.extension().string(), {".h5ad", ".h5", ".h5mu", ".loom"});
}

inline bool is_folder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

/// The first of the `paths` that is a file; empty if none is.
inline Path first_file(std::initializer_list<Path> paths) {
    std::error_code ignored;
    for (const Path& path : paths) {
        if (std::filesystem::is_regular_file(path, ignored)) return path;
    }
    return {};
}

/// A folder's entries in order of name, without hidden ones.
inline std::vector<Path> entries_of(const Path& folder) {
    std::vector<Path> entries;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
        const Path name = entry.path().filename();
        if (!name.string().starts_with('.')) entries.push_back(folder / name);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

}  // namespace limpid::io::detail
