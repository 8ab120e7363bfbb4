#pragma once

// Finding the cleaned counts of a result that a user's script may have rewritten.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/match_genes.hpp>
#include <limpid/io/read.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/study/counts_kind.hpp>

namespace limpid::pipeline {

/// Gives an input with the named matrix as its counts, whatever its values are.
using MatrixReader = std::function<io::Dataset(const std::string& matrix)>;

/// It leaves a matrix on disk if it can.
inline MatrixReader matrices_of(const Path& file, const Settings& settings) {
    return [file, memory = settings.reading.memory](const std::string& matrix) {
        return io::read(file, {.layer = matrix, .any_values = true, .memory = memory, .most_held = 0});
    };
}

namespace detail {

/// The usual places of counts that the file of `data` has, but for the one that was read.
inline std::vector<std::string> other_matrices(const io::Dataset& data) {
    std::vector<std::string> matrices;
    if (data.origins.has("layers", io::former_x)) matrices.emplace_back("X");
    if (data.origins.has("layers", "counts")) matrices.emplace_back("layers/counts");
    if (data.origins.has("", "raw")) matrices.emplace_back("raw/X");
    std::erase(matrices, data.matrix);
    return matrices;
}

inline std::vector<std::string> layers_of(const io::Dataset& data) {
    std::vector<std::string> layers;
    for (const io::Source& source : data.origins.sources) {
        for (const io::Element& element : source.elements) {
            if (element.slot == "layers" && element.name != io::former_x) layers.push_back(element.name);
        }
    }
    return layers;
}

inline study::CountLayers layers_beside(const io::Dataset& data, const MatrixReader& read) {
    study::CountLayers layers;
    if (data.origins.has("layers", "raw") && data.obs.find("contamination_fraction") != nullptr) {
        layers.raw = read("layers/raw");
    }
    if (data.not_counts.empty() && data.origins.has("layers", "counts") && data.matrix != "layers/counts") {
        layers.counts = read("layers/counts");
    }
    return layers;
}

inline std::string fault_text(const io::Dataset& data, const std::string& fault) {
    return fmt::format("the values in {} look {}", data.matrix.empty() ? "it" : data.matrix, fault);
}

/// The cleaned counts, or else what each place holds.
struct Search {
    std::optional<io::Dataset> cleaned = {};
    std::string faults = {};
};

inline Search search_for_cleaned(const io::Dataset& first, const study::CountLayers& layers, const MatrixReader& read) {
    const std::string fault = study::unlike_cleaned(first, layers);
    if (fault.empty()) return {first};
    std::string faults = fault_text(first, fault);
    for (const std::string& matrix : other_matrices(first)) {
        io::Dataset other = read(matrix);
        const std::string its_fault = study::unlike_cleaned(other, layers);
        if (its_fault.empty()) return {std::move(other)};
        faults += fmt::format("; those in {} look {}", matrix, its_fault);
    }
    return {.faults = faults};
}

inline io::Dataset require_cleaned(const io::Dataset& first, const MatrixReader& read) {
    const study::CountLayers layers = layers_beside(first, read);
    Search search = search_for_cleaned(first, layers, read);
    if (search.cleaned) return std::move(*search.cleaned);
    throw io::FileError(
        first.source,
        fmt::format("its cleaned counts are gone: {}. Copy your columns of obs into the result as limpid wrote it, "
                    "or name the counts with --layer. Its layers are {}{}",
                    search.faults, io::listed(layers_of(first)), layers.raw ? ", of which 'raw' is not cleaned" : ""));
}

/// The result with its cleaned counts, or with the matrix that --layer names. That gets a warning if it is not they.
inline io::Dataset read_cleaned(const Path& file, const Settings& settings, study::Record& record) {
    const MatrixReader read = matrices_of(file, settings);
    io::Dataset first = read(settings.reading.layer);
    if (settings.reading.layer.empty()) return require_cleaned(first, read);
    const std::string fault = study::unlike_cleaned(first, layers_beside(first, read));
    if (fault.empty()) return first;
    const std::string found = fault_text(first, fault);
    if (!first.not_counts.empty()) throw io::FileError(file, fmt::format("{}; name a layer of counts", found));
    record.warnings.push_back({"not_cleaned", fmt::format("As asked, these were summed, though {}.", found)});
    return first;
}

}  // namespace detail

/// An input whose counts limpid found beside X may have had them there since before `sweep`. Returns it with its
/// cleaned counts, and refuses it if those are gone.
inline io::Dataset not_from_before_cleaning(io::Dataset data, const MatrixReader& read, const Settings& settings) {
    const bool was_found_beside_x = settings.reading.layer.empty() && data.origins.has("layers", io::former_x);
    if (!was_found_beside_x || data.obs.find("contamination_fraction") == nullptr) return data;
    return detail::require_cleaned(data, read);
}

/// A result with the counts that it was fitted on if it still has them for all the genes of X, and otherwise with X.
inline io::Dataset with_fitted_counts(const MatrixReader& read) {
    io::Dataset data = read("X");
    if (data.not_counts.empty()) return data;
    const auto cleaned = detail::search_for_cleaned(data, detail::layers_beside(data, read), read).cleaned;
    if (!cleaned) return data;
    const auto places = io::match_genes(io::gene_names(data), io::gene_names(*cleaned));
    return std::ranges::count(places, no_column) == 0 ? *cleaned : data;
}

}  // namespace limpid::pipeline
