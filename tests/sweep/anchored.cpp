#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/anchored/anchored.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;

/// A small simulated sample with its true labels.
struct LabelledAssay {
    static constexpr std::size_t n_cells = 150;
    static constexpr std::size_t n_genes = 400;

    simulate::Assay assay{{.genes = n_genes, .cells = n_cells, .empties = 500, .types = 3, .depth = 800, .soup = 150}};
    CsrView<> cells = assay.counts.block(0, n_cells);
    sweep::Census census = sweep::take_census(assay.counts);
    std::vector<double> bulk = support::unit(census.gene_totals, 0.1);
    sweep::Labelling<double> labelling = sweep::refine_labels<double>(cells, assay.types, 3, false, bulk, bulk);

    /// The EM alone, from the observed profiles, with the first gene silent and the same alpha in every cell.
    sweep::detail::FittedMixture<double> fit(const sweep::AnchoredOptions& options) {
        for (sweep::CellFit& cell : labelling.fits) cell.alpha = 0.15F;
        Matrix<double> counts = labelling.totals.observed + 1;
        for (std::size_t k = 0; k < 3; ++k) counts(k, 0) = 0;
        const auto start = sweep::detail::first_mixture(std::move(counts), {.beta = 0.01, .ambient = bulk}, bulk);
        return sweep::detail::fit_profiles(cells, labelling, start, options, {});
    }

    /// The E-step of one type, from the equations.
    std::vector<double> expected_own(const sweep::Mixture<double>& mixture, std::uint32_t type) const {
        std::vector<double> own(n_genes);
        visit_cells(cells, 0, n_cells, [&](std::size_t i, const auto& genes, const auto& values) {
            if (labelling.singlets[i] != type) return;
            const double alpha = labelling.fits[i].alpha;
            for (std::size_t j = 0; j < genes.size(); ++j) {
                const std::size_t g = genes[j];
                const double mine = (1 - mixture.beta) * (1 - alpha) * mixture.profiles(type, g);
                const double foreign = (1 - mixture.beta) * alpha * mixture.ambient[g] + mixture.beta * bulk[g];
                own[g] += values[j] * mine / (mine + foreign);
            }
        });
        return own;
    }

    /// That type's profile after one more iteration.
    std::vector<double> next_profile(const sweep::Mixture<double>& mixture, std::uint32_t type) const {
        std::vector<double> own = expected_own(mixture, type);
        const double mass = std::accumulate(own.begin(), own.end(), 1.0);
        for (std::size_t g = 0; g < n_genes; ++g) {
            const double prior = mass * bulk[g] + std::max(own[g] - 1, 0.0) / 4;
            const bool silent = mixture.profiles(type, g) == 0;
            own[g] = silent ? 0 : (own[g] + 1) / (1 + 1 / prior);
        }
        return support::unit(own);
    }
};

}  // namespace

TEST_CASE("an iteration of the default EM equals one written from the equations") {
    LabelledAssay sample;
    const auto start = sample.fit({.most_iterations = 0}).mixture;
    const auto after = sample.fit({.most_iterations = 1}).mixture;
    for (std::uint32_t k = 0; k < 3; ++k) {
        const auto expected = sample.next_profile(start, k);
        CHECK(support::largest_difference(view(after.profiles).row(k), expected) < 1e-12);
        CHECK(support::largest_difference(view(start.profiles).row(k), expected) > 1e-5);
    }
}

TEST_CASE("the default EM raises the likelihood, and stops at a fixed point") {
    LabelledAssay sample;
    const auto first = sample.fit({.most_iterations = 1});
    const auto last = sample.fit({.tolerance = 1e-7, .most_iterations = 500});
    CHECK_FALSE(first.convergence.converged);
    CHECK(last.convergence.converged);
    CHECK(last.convergence.log_likelihood > first.convergence.log_likelihood);
    for (std::uint32_t k = 0; k < 3; ++k) {
        const auto next = sample.next_profile(last.mixture, k);
        CHECK(support::largest_difference(view(last.mixture.profiles).row(k), next) < 1e-7);
    }
}

TEST_CASE("the default estimator recovers the profiles and each cell's load from counts without noise") {
    support::ExactSample sample;
    const auto load_of = [](std::uint32_t cell) { return 100 + 100.0 * (cell % 5); };
    for (std::uint32_t i = 0; i < 300; ++i) sample.add_cell(i % 3, {.own = 6000, .ambient = load_of(i)});
    auto labelling = sweep::refine_labels<double>(sample.counts, sample.types, 3, false, sample.ambient, sample.bulk);
    const auto fit = sweep::fit_anchored(sample.counts, labelling, sample.soup(300), sample.bulk);
    for (std::size_t k = 0; k < 3; ++k) {
        CHECK(support::largest_difference(view(fit.mixture.profiles).row(k), sample.profiles[k]) < 2e-5);
    }
    for (std::uint32_t i = 0; i < 5; ++i) {
        const double load = labelling.fits[i].alpha * (6000 + load_of(i));
        CHECK(std::abs(load - load_of(i)) < 15);  // the prior pulls each a little towards 300
    }
}

TEST_CASE("where faint expression is common, a gene that seems off keeps a little until many cells show it") {
    const auto kept_molecules = [](std::uint32_t cells) {
        support::ExactSample sample;
        for (std::size_t g = 0; g < 45; ++g) sample.profiles[1][g] = 0.1 * sample.ambient[g];
        for (std::uint32_t i = 0; i < 3 * cells; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 300});
        auto labelling =
            sweep::refine_labels<double>(sample.counts, sample.types, 3, false, sample.ambient, sample.bulk);
        const auto fit = sweep::fit_anchored(sample.counts, labelling, sample.soup(300), sample.bulk);
        return cells * 2000 * fit.mixture.profiles(0, 120);
    };
    CHECK(kept_molecules(50) > 1);
    CHECK(kept_molecules(300) > 1);
    CHECK(kept_molecules(300) < 8);  // of about 20 if the gene were on
    CHECK(kept_molecules(400) == 0);
}
