#include <algorithm>

#include <limpid/cardec/decode.hpp>
#include <limpid/core/detail/statistics.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// The L1 distance of the usual study's values in some genes from their true means, over the sum of those.
double distance_from_truth(const Matrix<float>& values, const std::vector<std::uint32_t>& genes) {
    double distance = 0;
    double sum = 0;
    for (std::size_t i = 0; i < n_rows(values); i += 3) {
        const auto truth = usual_study().true_mean(i);
        for (const auto g : genes) {
            distance += std::abs(values(i, g) - truth[g]);
            sum += truth[g];
        }
    }
    return distance / sum;
}

Matrix<float> dense(const Csr<>& counts) {
    auto values = zeros<float>(counts.n_cells(), counts.n_genes());
    for_cells(counts, [&](std::size_t i, const auto& genes, const auto& own) {
        for (std::size_t j = 0; j < genes.size(); ++j) values(i, genes[j]) = own[j];
    });
    return values;
}

TEST_CASE("denoised counts are nearer the truth than raw ones and the published method's") {
    const Matrix<float> raw = dense(usual_study().in_memory());
    const Matrix<float> denoised = decoded(usual_results());
    const Matrix<float> by_published = decoded(published_results());
    for (const auto& genes : published_results().model.genes) {
        CHECK(distance_from_truth(denoised, genes) < 0.6 * distance_from_truth(raw, genes));
        CHECK(distance_from_truth(denoised, genes) < distance_from_truth(by_published, genes));
    }
}

TEST_CASE("denoised counts and z-scores keep the types' differences") {
    const auto by_type = [](cardec::Quantity quantity) {
        return limpid::detail::group_means<float>(decoded(usual_results(), quantity), usual_study().types(), 4);
    };
    const Matrix<float> counts = by_type(cardec::Quantity::counts);
    const Matrix<float> scores = by_type(cardec::Quantity::zscores);
    const float* first_type = view(counts)[0];
    const std::size_t marker = std::max_element(first_type + 13, first_type + 43) - first_type;
    CHECK(counts(0, marker) > 20 * counts(1, marker));
    CHECK(scores(0, marker) > scores(1, marker) + 1);
}

TEST_CASE("a gene that one panel lacks is denoised from the others, and not taken for zeros") {
    constexpr std::size_t lacking = 5;
    cardec::Design design{.batch = usual_study().batches(), .panel = usual_study().batches()};
    design.measured.assign(usual.batches, std::vector<std::uint8_t>(usual.genes, 1));
    std::fill_n(design.measured[0].begin(), lacking, 0);
    const Csr<> counts = on_panels(design);
    const auto results = cardec::integrate(counts, design, quick());
    CHECK(results.model.partial.size() == lacking);

    const auto rate_in = [&](const Matrix<float>& values, std::size_t first, std::size_t last) {
        double molecules = 0;
        for (std::size_t i = first; i < last; ++i) molecules += limpid::detail::sum_of(view(values)[i], lacking);
        return molecules / limpid::detail::sum_of(&results.size_factors[first], last - first);
    };
    CHECK(rate_in(decoded(results), 0, 300) == doctest::Approx(rate_in(dense(counts), 300, 900)).epsilon(0.1));
    CHECK(all_finite(decoded(results, cardec::Quantity::zscores)));
}

TEST_CASE("chosen genes are decoded as they are among all") {
    const auto& results = usual_results();
    const std::vector genes{results.model.genes[cardec::lvg][7], results.model.genes[cardec::hvg][3]};
    for (const auto quantity : {cardec::Quantity::counts, cardec::Quantity::zscores, cardec::Quantity::dispersions}) {
        const Matrix<float> expected =
            transposed<float>(take_rows<float>(transposed<float>(decoded(results, quantity)), genes));
        CHECK(support::largest_difference(decoded(results, quantity, genes), expected) < 1e-3);
    }
}

TEST_CASE("a gene that is asked for more than once fills each of its columns, whether it is modelled or not") {
    auto model = usual_results().model;
    const auto unmodelled = static_cast<std::uint32_t>(model.n_genes());
    model.gene_shares.push_back(-1);
    const std::vector genes{model.genes[cardec::hvg][3], model.genes[cardec::lvg][7], unmodelled};
    const std::vector<std::uint32_t> asked{0, 1, 2, 0, 2, 1, 0};
    const AnyCounts::Block observed(
        Csr<>{.width = model.n_genes(), .offsets = {0, 1}, .indices = {unmodelled}, .values = {5}});
    const auto first_cell = [&](cardec::Quantity quantity, const std::vector<std::uint32_t>& chosen) {
        std::vector<float> values(chosen.size());
        const cardec::Decoder<float> decode(model, quantity, chosen);
        decode(view(usual_results().embedding).row_range(0, 1), usual_results().size_factors.data(), &observed,
               {values.data(), 1, values.size()});
        return values;
    };
    CHECK(first_cell(cardec::Quantity::counts, genes).back() == 5);
    for (const auto quantity : {cardec::Quantity::counts, cardec::Quantity::zscores, cardec::Quantity::dispersions}) {
        const std::vector<float> once_each = first_cell(quantity, genes);
        CHECK(first_cell(quantity, limpid::detail::take(genes, asked)) == limpid::detail::take(once_each, asked));
    }
}

}  // namespace cardec_tests
