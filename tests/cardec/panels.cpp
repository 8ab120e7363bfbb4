#include <limpid/cardec/detail/panels.hpp>

#include <limpid/metrics/agreement.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// The usual study, in which the last cells are a batch of their own that has only every second gene.
struct WithSmallPanel {
    static constexpr std::size_t first_small = 810;
    cardec::Design design{.batch = usual_study().batches(), .panel = std::vector<std::uint32_t>(usual.cells)};
    AnyCounts counts;

    WithSmallPanel() {
        std::fill(design.batch.begin() + first_small, design.batch.end(), usual.batches);
        std::fill(design.panel.begin() + first_small, design.panel.end(), 1);
        design.measured.assign(2, std::vector<std::uint8_t>(usual.genes, 1));
        for (std::size_t g = 0; g < usual.genes; g += 2) design.measured[1][g] = 0;
        counts = AnyCounts(on_panels(design));
    }
};

TEST_CASE("a small input that lacks genes costs the others none, and its own cells keep their depth and types") {
    const WithSmallPanel small;
    const auto results = cardec::integrate(small.counts, small.design, quick_embedding());
    const auto is_lacking = [](std::uint32_t gene) { return gene % 2 == 0; };
    CHECK(std::ranges::count_if(results.model.genes[cardec::hvg], is_lacking) > 100);
    CHECK(metrics::adjusted_rand_index(results.clusters, usual_study().types()) > 0.95);

    const auto depth_of_small = [](const std::vector<double>& factors) {
        return limpid::detail::median(std::vector(factors.begin() + WithSmallPanel::first_small, factors.end()));
    };
    CHECK(depth_of_small(results.size_factors) ==
          doctest::Approx(depth_of_small(usual_results().size_factors)).epsilon(0.1).scale(0));
}

TEST_CASE("cells that lack genes are embedded from the same values as they were trained on") {
    using namespace cardec::detail;
    const WithSmallPanel small;
    const cardec::Options options = quick();
    const TrainingCells cells = choose_cells({small.counts, small.design, options});
    const BranchGenes genes = choose_genes(cells, options);
    const auto model = cardec::Fit<float>(small.counts, small.design, options).finish().model;
    const auto projected = Projector<float>(model, cells.panels()).all(cells.counts, cells.batch);
    CHECK(support::largest_difference(projected.size_factors, cells.size_factors) < 1e-4);
    for (const std::size_t branch : {cardec::hvg, cardec::lvg}) {
        const auto weights = model.network.parameters.value(model.network.branches[branch].input().weights);
        const Matrix<float> trained = multiply(
            load_branch<float>(branch, genes, cells, options, model.scaling.of_branch[branch].boost).values.by_cell,
            weights);
        const std::size_t last = cells.size() - 1;
        const std::span embedded(&projected.values(last, model.projection_start(branch)), weights.cols);
        CHECK(support::largest_difference(view(trained).row(last), embedded) < 1e-3);
    }
}

}  // namespace cardec_tests
