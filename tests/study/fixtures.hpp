#pragma once

// Small data sets in memory, one integration that several tests share, and plain ways to look into a result.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/study/integrate.hpp>
#include <limpid/study/simulated.hpp>

#include "support/files.hpp"

namespace study_fixtures {

using namespace limpid;
using Texts = std::vector<std::string>;

/// From a row of counts for each cell.
inline io::Dataset dataset_of(const io::Strings& genes, const std::vector<std::vector<float>>& cells) {
    Csr<> counts{.width = genes.size()};
    for (const auto& cell : cells) {
        for (std::size_t g = 0; g < cell.size(); ++g) {
            if (cell[g] != 0) counts.push(g, cell[g]);
        }
        counts.end_cell();
    }
    return {.counts = AnyCounts(std::move(counts)), .obs = {io::numbered("cell", cells.size())}, .var = {genes}};
}

inline io::Column categories(const std::string& name, const Texts& values) {
    return io::categorical_of(name, values.size(), [&](std::size_t row) { return values[row]; });
}

inline Texts texts_of(const io::Column& column) {
    Texts texts;
    for (std::size_t row = 0; row < column.size(); ++row) texts.push_back(column.text(row));
    return texts;
}

inline std::vector<std::uint32_t> labels_of(const io::Dataset& data, const std::string& column) {
    return io::groups_of(data.obs.at(column)).labels;
}

inline Texts codes_of(const study::Record& record) {
    Texts codes;
    for (const Warning& warning : record.warnings) codes.push_back(warning.code);
    return codes;
}

inline Matrix<float> dense(const AnyCounts& counts) {
    auto matrix = zeros<float>(counts.n_cells(), counts.n_genes());
    visit_cells(counts, 0, counts.n_cells(), [&](std::size_t cell, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) matrix(cell, genes[j]) = values[j];
    });
    return matrix;
}

template <class Summary>
Matrix<float> layer_of(const study::Result<Summary>& result, const std::string& name) {
    auto matrix = uninitialised<float>(result.data.obs.size(), result.data.var.size());
    result.extras.dense_layers.at(name)(0, matrix);
    return matrix;
}

template <class Summary>
Matrix<float> embedding_of(const study::Result<Summary>& result) {
    return io::matrix_of(result.data.obsm.at("X_cardec"));
}

template <class Summary>
study::Model model_of(const study::Result<Summary>& result) {
    return cardec::load(result.extras.uns["limpid"]["model"].get_binary());
}

/// Only the chosen genes, in the order given.
inline io::Dataset with_genes(io::Dataset data, const std::vector<std::uint32_t>& genes) {
    data.counts = map_genes(data.counts, limpid::detail::columns_of(genes, data.var.size()), genes.size());
    data.var = io::take_rows(data.var, genes);
    return data;
}

inline constexpr std::size_t batch_size = 150;
inline constexpr std::size_t n_genes = 300;

/// One of three batches of three types, with obs['cell_type'] and no other column.
inline io::Dataset simulated(std::size_t batch) {
    const simulate::Study simulation(
        {.cells = 3 * batch_size, .genes = n_genes, .batches = 3, .types = 3, .depth = 1500});
    io::Dataset data = study::simulated_batch(simulation, study::simulated_dataset(simulation), batch);
    data.counts = held_in_memory(data.counts);
    data.obs.columns = {data.obs.at("cell_type")};
    return data;
}

inline study::IntegrateRequest small_request() {
    study::IntegrateRequest request;
    request.options.clusters = 3;
    request.options.variable_genes = 100;
    request.options.least_genes = 20;
    request.options.hidden = 16;
    request.options.dimensions = 8;
    return request;
}

inline std::vector<study::Input> two_batches() { return {{simulated(0), "spring"}, {simulated(1), "autumn"}}; }

/// Of those two, with every layer and a map. Its inputs are gone by the time that it is used.
inline const study::Result<study::IntegrationSummary>& reference() {
    static const auto result = [] {
        study::IntegrateRequest request = small_request();
        request.output = {.layers = {"counts", "zscores", "dispersions"}, .umap = true};
        return study::integrate(two_batches(), request);
    }();
    return result;
}

}  // namespace study_fixtures
