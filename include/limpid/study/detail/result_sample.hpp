#pragma once

// Some of an integrated result's cells in memory, as they were before integration and after. The scores and the
// report's figures are made from these.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/decode.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/metrics/batch_cv.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/sample.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/study/detail/layers.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study::detail {

/// Which cells to draw. Small clusters are not thinned as much as the others.
struct Sampling {
    std::size_t most_cells;
    std::string labelled_in;  ///< a column of obs; cells without a value in it are left out
    std::uint64_t seed;
};

/// It borrows the model.
struct ResultSample {
    const Model& model;
    io::Dataset data;                  ///< with the model's genes
    std::vector<std::uint32_t> cells;  ///< of the whole result
    Embedded embedded;
    io::Groups batches;   ///< the names are those of the whole result, and the labels those of the sample
    io::Groups clusters;  ///< likewise
};

/// To draw up to so many cells, and to score or map them.
inline double bytes_of_sample(const io::Dataset& result, const Model& model, std::size_t most_cells) {
    constexpr double per_entry = 32;   // the counts and their logarithms, each with the pieces that it is gathered in
    constexpr double per_cell = 6000;  // the values of a thousand genes, and its neighbours
    const std::size_t cells = std::min(result.obs.size(), most_cells);
    const double entries_per_cell = expected_entries(result.counts) / static_cast<double>(result.obs.size());
    return (per_entry * entries_per_cell + per_cell) * static_cast<double>(cells) + bytes_to_write(model, cells);
}

inline std::vector<std::uint32_t> drawn_cells(const io::Table& obs, const io::Groups& clusters,
                                              const Sampling& sampling) {
    auto cells = sample_keeping_groups(obs.size(), sampling.most_cells, clusters.labels, sampling.seed);
    const io::Groups labelled = io::groups_of(obs.at(sampling.labelled_in));
    std::erase_if(cells, [&](std::uint32_t cell) { return labelled.labels[cell] == no_label; });
    expect(!cells.empty(), "no cell has a label in {}", io::shown(sampling.labelled_in));
    return cells;
}

/// Genes that were only renamed are still in their places.
inline bool are_reordered(const io::Table& var, const Model& model) {
    const std::vector<std::string> now = as_vector(io::made_unique(var.index));
    const std::vector<std::string> fitted = as_vector(io::made_unique(as_strings(model.gene_symbols)));
    return now != fitted && std::multiset(now.begin(), now.end()) == std::multiset(fitted.begin(), fitted.end());
}

inline ResultSample draw_sample(io::Dataset result, const Model& model, const Sampling& sampling) {
    expect(result.var.size() == model.n_genes() && !are_reordered(result.var, model),
           "its genes are no longer those of its model, in their order; give the result from before they were chosen");
    io::Groups batches = complete_groups(batch_column(result.obs));
    io::Groups clusters = complete_groups(result.obs.at("cluster"));

    const auto cells = drawn_cells(result.obs, clusters, sampling);
    io::keep_cells(result, cells);
    result.counts = held_in_memory(result.counts);
    batches.labels = take(batches.labels, cells);
    clusters.labels = take(clusters.labels, cells);
    Embedded embedded = stored_embedding(result, model);
    return {.model = model,
            .data = std::move(result),
            .cells = cells,
            .embedded = std::move(embedded),
            .batches = std::move(batches),
            .clusters = std::move(clusters)};
}

/// The same, with the result's file named in any error.
inline ResultSample sample_of(io::Dataset result, const Model& model, const Sampling& sampling) {
    io::check_annotations_fit(result);
    const io::Path source = result.source;
    return io::naming(source, [&] { return draw_sample(std::move(result), model, sampling); });
}

/// The usual PCA of the variable genes, with no correction.
inline Matrix<float> uncorrected_embedding(const ResultSample& sample, std::uint64_t seed) {
    constexpr double clip = 10;  // of z-scores, as in scanpy's tutorial
    Csr<float> values =
        log_normalise<float>(sample.data.counts, sample.embedded.size_factors, sample.model.genes[cardec::hvg]);
    scale_genes(values, {}, clip);
    return truncated_pca(values, {.components = 30, .iterations = 4, .seed = seed}).scores;
}

/// log(1 + observed count / size factor), cells x genes.
inline Matrix<float> observed_logs(const ResultSample& sample, std::span<const std::uint32_t> genes) {
    auto logs = zeros<float>(sample.data.obs.size(), genes.size());
    const Csr<float> sparse = log_normalise<float>(sample.data.counts, sample.embedded.size_factors, genes);
    for_cells(sparse, [out = view(logs)](std::size_t cell, const auto& columns, const auto& values) {
        for (std::size_t j = 0; j < columns.size(); ++j) out[cell][columns[j]] = values[j];
    });
    return logs;
}

/// log(1 + denoised count / size factor), cells x genes.
inline Matrix<float> denoised_logs(const ResultSample& sample, std::span<const std::uint32_t> genes) {
    constexpr std::size_t cells_per_task = 256;  // enough to repay BLAS's packing of the weights
    const cardec::Decoder<float> decoder(sample.model, cardec::Quantity::counts, genes);
    const CellsToDecode cells{.embedding = io::LazyArray::of(sample.embedded.embedding),
                              .size_factors = sample.embedded.size_factors,
                              .observed = sample.data.counts,
                              .batch = batches_in_model(sample.batches.names, sample.batches.labels, sample.model)};
    auto logs = zeros<float>(sample.data.obs.size(), genes.size());
    for_blocks(n_rows(logs), cells_per_task, [&](std::size_t first, std::size_t last) {
        const View<float> block = view(logs).row_range(first, last);
        cells.decode(decoder, first, block);
        for (std::size_t i = 0; i < block.rows; ++i) {
            as_array(block.row(i)) /= static_cast<float>(cells.size_factors[first + i]);
        }
        log1p_each(block.data, block.rows * block.cols);
    });
    return logs;
}

enum class GeneValues { observed, denoised };

/// How much a gene's mean in a type differs between batches: the median over a sample of one branch's genes.
inline double median_batch_cv(const ResultSample& sample, std::size_t branch, GeneValues values,
                              std::span<const std::uint32_t> types) {
    constexpr std::size_t most_genes = 1000;  // their values are held dense
    const auto& all_genes = sample.model.genes[branch];
    const auto genes = take(all_genes, Random(default_seed).sample(all_genes.size(), most_genes));
    const Matrix<float> logs =
        values == GeneValues::denoised ? denoised_logs(sample, genes) : observed_logs(sample, genes);
    return median(metrics::batch_cv_of_values<float>(logs, types, sample.batches.labels));
}

}  // namespace limpid::study::detail
