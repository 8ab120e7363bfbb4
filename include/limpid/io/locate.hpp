#pragma once

// Finding the matrix in a folder that a quantifier wrote.

#include <algorithm>
#include <string>
#include <vector>

#include <limpid/io/formats/read_mtx.hpp>

namespace limpid::io {

struct Located {
    Path matrix;
    Path cell_calls = {};  ///< the filtered matrix, when `matrix` is the raw one
};

namespace detail {

/// What a folder holds itself, or failing that what its folders hold. One in HDF5 stands for its copy in text.
inline std::vector<Path> matrices_in(const Path& folder, int depth = 4) {
    std::vector<Path> found, folders;
    for (const Path& entry : entries_of(folder)) {
        const std::string name = plain_name(entry);
        std::error_code failure;
        if (std::filesystem::is_directory(entry, failure)) {
            folders.push_back(entry);
        } else if (name.ends_with(".mtx") ? !name.starts_with("uniqueandmult")
                                          : name.ends_with(".h5") && name.find("matri") != std::string::npos &&
                                                name.find("probe_bc") == std::string::npos) {
            found.push_back(entry);
        }
    }
    const auto is_main = [](const Path& file) {
        return plain_name(file).ends_with("cells_x_genes.mtx") || plain_name(file).ends_with(".total.mtx");
    };
    if (std::any_of(found.begin(), found.end(), is_main)) std::erase_if(found, std::not_fn(is_main));
    const bool has_own = !found.empty();
    for (const Path& inner : folders) {
        const std::string name = plain_name(inner);
        const auto same = [&](const Path& file) { return plain_name(file).starts_with(name); };
        const bool variant = name.starts_with("raw") || name.starts_with("filtered");
        if (depth == 0 || name == "analysis" ||
            (has_own && (!variant || std::any_of(found.begin(), found.end(), same))))
            continue;
        for (Path& file : matrices_in(inner, depth - 1)) found.push_back(std::move(file));
    }
    return found;
}

}  // namespace detail

/// A file stands for itself. A folder must hold one sample, of which the raw or the filtered matrix is taken.
inline Located locate(const Path& input, bool prefer_raw) {
    std::error_code failure;
    detail::require(std::filesystem::exists(input, failure), "there is no such file or folder");
    if (!std::filesystem::is_directory(input, failure)) return {input};
    auto found = detail::matrices_in(input);
    if (found.empty()) {
        found = entries_of(input);
        std::erase_if(found, [](const Path& file) {
            return file.extension() != ".h5ad" && file.extension() != ".h5" && file.extension() != ".loom";
        });
    }
    detail::require(!found.empty(),
                    "the folder holds no count matrix (such as matrix.mtx.gz or raw_feature_bc_matrix.h5)");
    if (found.size() == 1) return {found[0]};
    // The raw and filtered matrices of one sample have paths that agree up to the words that tell them apart.
    std::vector<std::string> names, keys;
    for (const Path& file : found) keys.push_back(lower(names.emplace_back(file.lexically_relative(input).string())));
    const auto before = [&](std::size_t i, std::initializer_list<const char*> words) {
        std::size_t place = std::string::npos;
        for (const char* word : words) place = std::min(place, keys[i].rfind(word));
        return place == std::string::npos ? "\n" + keys[i] : keys[i].substr(0, place);
    };
    for (std::size_t raw = 0; found.size() == 2 && raw < 2; ++raw) {
        if (before(raw, {"raw", "unfiltered"}) != before(1 - raw, {"filtered"})) continue;
        return prefer_raw ? Located{found[raw], found[1 - raw]} : Located{found[1 - raw]};
    }
    throw InputError(concat("the folder holds several samples or matrices: ", listed(names, 40),
                            ". Name one, or list them in a sheet for `limpid run`"));
}

/// The part of a path that tells of the sample and not of the quantifier: pbmc in
/// pbmc/outs/filtered_feature_bc_matrix.h5.
inline std::string sample_name(const Path& input) {
    for (Path path = std::filesystem::absolute(input).lexically_normal(); path.has_relative_path();
         path = path.parent_path()) {
        std::string name = path.filename().string();
        for (const std::string_view ending :
             {".gz", ".h5ad", ".h5", ".loom", ".mtx", ".csv", ".tsv", ".txt", "filtered_feature_bc_matrix",
              "raw_feature_bc_matrix", "matrix", "_", "."}) {
            if (lower(name).ends_with(ending)) name.erase(name.size() - ending.size());
        }
        const auto generic = {"",
                              "outs",
                              "count",
                              "sample",
                              "gene",
                              "genefull",
                              "solo.out",
                              "filtered",
                              "raw",
                              "counts_unfiltered",
                              "cells_x_genes"};
        if (std::count(generic.begin(), generic.end(), lower(name)) == 0) return name;
    }
    return "input";
}

/// Every file that reading `input` may open.
inline std::vector<Path> files_of(const Located& input) {
    std::vector<Path> files;
    for (const Path& matrix : {input.matrix, input.cell_calls}) {
        if (!matrix.empty()) files.push_back(matrix);
        if (!plain_name(matrix).ends_with(".mtx")) continue;
        for (const Path& file : entries_of(matrix.parent_path())) {
            const std::string name = plain_name(file);
            if (name.ends_with(".tsv") || name.ends_with("barcodes.txt") || name.ends_with("genes.txt") ||
                name.ends_with("genes.csv") || name.ends_with("metadata.csv"))
                files.push_back(file);
        }
    }
    return files;
}

}  // namespace limpid::io
