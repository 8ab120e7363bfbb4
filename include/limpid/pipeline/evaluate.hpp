#pragma once

// `limpid evaluate`, and the views of a result before and after integration that the report shares with it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/cardec/centroids.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/metrics/mixing.hpp>
#include <limpid/pipeline/embedded_result.hpp>
#include <limpid/preprocess/sample.hpp>

namespace limpid::pipeline {

/// Some of a result's cells in memory, with the model's genes.
struct ResultSample {
    Model model;
    io::Dataset data;
    Embedded embedded;
    io::Groups batches, clusters;
    Matrix<double> make_up;  ///< clusters x batches, of all the result's cells

    ResultSample(const Path& result, std::size_t most, const std::string& labelled_in, const Settings& settings)
        : model(read_model(result)),
          data(
              io::read(result, {.layer = "X", .any_values = true, .memory = settings.reading.memory, .most_held = 0})) {
        io::naming(result, [&] {
            detail::require(data.var.size() == model.n_genes(), "its genes are no longer those of its model");
            batches = complete(data.obs.at("batch")), clusters = complete(data.obs.at("cluster"));
            make_up = zeros<double>(clusters.names.size(), batches.names.size());
            for (std::size_t i = 0; i < data.obs.size(); ++i) ++view(make_up)[clusters.labels[i]][batches.labels[i]];
            auto cells = sample_keeping_groups(data.obs.size(), most, clusters.labels, settings.seed);
            const io::Groups labels = io::groups_of(data.obs.at(labelled_in));
            std::erase_if(cells, [&](std::uint32_t cell) { return labels.labels[cell] == UINT32_MAX; });
            detail::require(!cells.empty(), "no cell has a label in ", io::shown(labelled_in));
            io::keep_cells(data, cells);
            data.counts = held_in_memory(data.counts);
            embedded = read_embedded(data, model);
            batches.labels = detail::take(batches.labels, cells),
            clusters.labels = detail::take(clusters.labels, cells);
        });
    }

    View<const float> embedding() const { return view(embedded.embedding).col_range(0, model.dimensions()); }

    /// The usual PCA of the variable genes, with no correction.
    Matrix<float> uncorrected(std::uint64_t seed) const {
        Csr<float> values = log_normalise<float>(data.counts, embedded.size_factors, model.genes[cardec::hvg]);
        scale_genes(values, {}, 10);
        return truncated_pca(values, {.components = 30, .iterations = 4, .seed = seed}).scores;
    }

    /// Of up to 1,000 genes of a branch, in the observed or the denoised counts.
    std::vector<double> batch_cv(std::size_t branch, bool denoised, std::span<const std::uint32_t> types) const {
        const auto genes =
            detail::take(model.genes[branch], Random(default_seed).sample(model.genes[branch].size(), 1000));
        const std::size_t n = data.obs.size();
        auto values = zeros<float>(n, genes.size());
        if (denoised) {
            const cardec::Decoder<float> decode(model, cardec::Quantity::counts, genes);
            const std::vector<double> ones(256, 1);
            detail::for_blocks(n, ones.size(), [&](std::size_t first, std::size_t last) {
                decode(view(embedded.embedding).row_range(first, last), ones.data(), nullptr,
                       view(values).row_range(first, last));
                detail::log1p_each(view(values)[first], (last - first) * genes.size());
            });
        } else {
            for_cells(log_normalise<float>(data.counts, embedded.size_factors, genes),
                      [&](std::size_t i, const auto& columns, const auto& logs) {
                          for (std::size_t j = 0; j < columns.size(); ++j) view(values)[i][columns[j]] = logs[j];
                      });
        }
        return metrics::batch_cv_of_values<float>(values, types, batches.labels);
    }

private:
    static io::Groups complete(const io::Column& column) {
        io::Groups groups = io::groups_of(column);
        detail::require(groups.n_missing == 0, "some values of ", io::shown(column.name), " are missing");
        return groups;
    }
};

/// Scores against the labels in a column, on up to 30,000 cells. Those named `_before` are of the input: Louvain on
/// its PCA, with the same number of clusters.
inline Json evaluate(const Path& result, const std::string& column, const Settings& settings = {}) {
    const detail::SerialBlas serial;
    const ResultSample sample(result, 30'000, column, settings);
    const auto types = io::groups_of(sample.data.obs.at(column)).labels;
    Json scores{{"cells_scored", types.size()}};
    const auto score = [&](const std::string& suffix, View<const float> points,
                           const std::vector<std::uint32_t>& clusters, bool denoised) {
        scores["ari" + suffix] = rounded(metrics::adjusted_rand_index(types, clusters));
        scores["nmi" + suffix] = rounded(metrics::normalised_mutual_information(types, clusters));
        scores["purity" + suffix] = rounded(metrics::purity(types, clusters));
        scores["mixing" + suffix] = rounded(metrics::mixing<float>(points, types, sample.batches.labels));
        scores["transfer" + suffix] = rounded(metrics::label_transfer<float>(points, types, sample.batches.labels));
        for (std::size_t b = 0; b < sample.model.network.n_branches() && (!denoised || sample.model.can_decode());
             ++b) {
            scores[(b == cardec::hvg ? "cv_hvg" : "cv_lvg") + suffix] =
                rounded(detail::median(sample.batch_cv(b, denoised, types)));
        }
    };
    score("", sample.embedding(), sample.clusters.labels, true);
    const Matrix<float> before = sample.uncorrected(settings.seed);
    score("_before", before,
          louvain_with_count(neighbour_graph(nearest_neighbours<float>(before, 15).indices),
                             sample.clusters.names.size(), settings.seed)
              .labels,
          false);
    return scores;
}

}  // namespace limpid::pipeline
