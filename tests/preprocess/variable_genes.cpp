#include <limpid/preprocess/variable_genes.hpp>

#include "dense.hpp"
#include "support/common.hpp"

using namespace limpid;

namespace {

using GeneList = std::vector<std::uint32_t>;

/// Each gene's bin, of `bins` equal ranges of log(1 + mean) that each include their upper end.
std::vector<int> naive_bins(const std::vector<double>& means, int bins) {
    const double low = std::log(1 + *std::min_element(means.begin(), means.end()));
    const double high = std::log(1 + *std::max_element(means.begin(), means.end()));
    std::vector<int> bin_of(means.size());
    for (std::size_t gene = 0; gene < means.size(); ++gene) {
        for (int edge = 1; edge < bins; ++edge) {
            if (std::log(1 + means[gene]) > low + (high - low) * edge / bins) bin_of[gene] = edge;
        }
    }
    return bin_of;
}

/// The genes of one batch by falling normalised dispersion. Every gene must vary.
GeneList naive_ranking(const Matrix<double>& values, int bins) {
    std::vector<double> means;
    std::vector<double> dispersions;
    for (std::size_t gene = 0; gene < n_cols(values); ++gene) {
        const auto column = dense::gene_in_batch(values, gene, std::vector<std::uint32_t>(n_rows(values)), 0);
        means.push_back(dense::mean(column));
        dispersions.push_back(std::log(dense::variance(column) / dense::mean(column)));
    }
    const auto bin_of = naive_bins(means, bins);
    std::vector<double> scores;
    GeneList ranking;
    for (std::uint32_t gene = 0; gene < means.size(); ++gene) {
        std::vector<double> peers;
        for (std::size_t other = 0; other < means.size(); ++other) {
            if (bin_of[other] == bin_of[gene]) peers.push_back(dispersions[other]);
        }
        const double excess = dispersions[gene] - dense::mean(peers);
        scores.push_back(peers.size() == 1 ? 1 : excess / std::sqrt(dense::variance(peers)));
        ranking.push_back(gene);
    }
    std::stable_sort(ranking.begin(), ranking.end(), [&](auto a, auto b) { return scores[a] > scores[b]; });
    return ranking;
}

/// Batches whose genes all have mean 1, so that they share a bin and rank by variance.
GeneMoments of_equal_means(const std::vector<std::size_t>& cells, const Matrix<double>& variances) {
    return {.cells = cells, .means = xt::ones_like(variances), .variances = variances};
}

}  // namespace

TEST_CASE("the variable genes of one batch are those of a naive computation") {
    const auto counts = support::poisson_counts(200, 120, 1, 3);
    std::vector<double> factors(200);
    auto normalised = dense::copy_of(counts);
    for (std::size_t cell = 0; cell < 200; ++cell) {
        factors[cell] = 0.6 + 0.1 * (cell % 9);
        for (double& value : view(normalised).row(cell)) value /= factors[cell];
    }
    const GeneList ranking = naive_ranking(normalised, 12);
    for (const std::size_t count : {5, 15, 25, 60, 120}) {
        GeneList expected(ranking.begin(), ranking.begin() + count);
        std::sort(expected.begin(), expected.end());
        CHECK(variable_genes(counts, factors, {}, {.count = count, .bins = 12}) == expected);
    }
}

TEST_CASE("a gene that is alone in its bin scores 1, and one that does not vary takes no part") {
    // The first four genes share a bin, and score -1.16, -0.39, 0.39 and 1.16.
    const GeneMoments moments{.cells = {50}, .means = {{1, 1, 1, 1, 100, 0}}, .variances = {{1, 2, 4, 8, 1, 0}}};
    CHECK(variable_genes(moments, {.count = 1}) == GeneList{3});
    CHECK(variable_genes(moments, {.count = 2}) == GeneList{3, 4});
    CHECK(variable_genes(moments, {.count = 5}) == GeneList{0, 1, 2, 3, 4});
}

TEST_CASE("batches vote for their variable genes, and ties go to the higher dispersion") {
    // Gene 2 has the highest mean normalised dispersion, but gene 1 is the first choice of two batches.
    const Matrix<double> close_second{{1, 2, 1.9, 1}, {1, 2, 1.9, 1}, {2, 1, 9, 2}};
    CHECK(variable_genes(of_equal_means({50, 50, 50}, close_second), {.count = 1}) == GeneList{1});
    const Matrix<double> split{{2, 1, 1.9, 1}, {1, 1, 2, 1}};
    CHECK(variable_genes(of_equal_means({50, 50}, split), {.count = 1}) == GeneList{2});
}
