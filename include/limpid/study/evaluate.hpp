#pragma once

// The job of `limpid evaluate`: an integrated result's scores against known cell types.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cluster/louvain.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/graph/graph.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/metrics/agreement.hpp>
#include <limpid/metrics/mixing.hpp>
#include <limpid/study/detail/result_sample.hpp>
#include <limpid/study/detail/rounded.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study {
namespace detail {

/// The sample's cells, before integration or after.
struct Candidate {
    View<const float> points;
    std::vector<std::uint32_t> clusters;
    GeneValues values;
};

inline Scores scores_of(const Candidate& candidate, const ResultSample& sample,
                        const std::vector<std::uint32_t>& types) {
    const auto& batches = sample.batches.labels;
    Scores scores{.ari = rounded(metrics::adjusted_rand_index(types, candidate.clusters)),
                  .nmi = rounded(metrics::normalised_mutual_information(types, candidate.clusters)),
                  .purity = rounded(metrics::purity(types, candidate.clusters)),
                  .transfer = rounded(metrics::label_transfer<float>(candidate.points, types, batches)),
                  .mixing = rounded(metrics::mixing<float>(candidate.points, types, batches))};
    if (candidate.values == GeneValues::denoised && !sample.model.can_decode()) return scores;
    scores.cv_hvg = rounded(median_batch_cv(sample, cardec::hvg, candidate.values, types));
    if (sample.model.network.n_branches() > 1) {
        scores.cv_lvg = rounded(median_batch_cv(sample, cardec::lvg, candidate.values, types));
    }
    return scores;
}

inline Scores scores_after(const ResultSample& sample, const std::vector<std::uint32_t>& types) {
    const Candidate integrated{.points = main_embedding(sample.embedded, sample.model),
                               .clusters = sample.clusters.labels,
                               .values = GeneValues::denoised};
    return scores_of(integrated, sample, types);
}

inline Scores scores_before(const ResultSample& sample, const std::vector<std::uint32_t>& types, std::uint64_t seed) {
    constexpr std::size_t neighbours = 15;  // scanpy's default
    const Matrix<float> points = uncorrected_embedding(sample, seed);
    const std::size_t n_clusters = sample.clusters.names.size();
    auto partition =
        louvain_with_count(neighbour_graph(nearest_neighbours<float>(points, neighbours).indices), n_clusters, seed);
    const Candidate input{.points = points, .clusters = std::move(partition.labels), .values = GeneValues::observed};
    return scores_of(input, sample, types);
}

}  // namespace detail

/// Scores up to 30,000 cells of a result against the types in a column of its obs.
template <class = void>
Evaluation evaluate(io::Dataset result, const Model& model, const std::string& column, const Settings& settings = {}) {
    constexpr std::size_t most_cells = 30'000;  // the search for neighbours is quadratic in them
    const Budget budget{settings.memory, bytes_of_input(result)};
    budget.require(detail::bytes_of_sample(result, model, most_cells), "scoring these cells");
    const detail::SerialBlas serial;
    const detail::ResultSample sample = detail::sample_of(
        std::move(result), model, {.most_cells = most_cells, .labelled_in = column, .seed = settings.seed});
    const std::vector<std::uint32_t> types = io::groups_of(sample.data.obs.at(column)).labels;
    const Scores after = detail::scores_after(sample, types);
    return {
        .cells_scored = types.size(), .before = detail::scores_before(sample, types, settings.seed), .after = after};
}

}  // namespace limpid::study
