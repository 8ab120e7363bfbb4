#include <limpid/sweep/anchored/loads.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// Two types over four genes. Half of the soup is in the genes that type 0 lacks, and a quarter in that which both do.
sweep::Mixture<double> four_genes(double beta = 0) {
    return {.profiles = {{0.5, 0.5, 0, 0}, {0.5, 0, 0.5, 0}},
            .ambient = std::vector<double>(4, 0.25),
            .bulk = std::vector<double>(4, 0.25),
            .beta = beta};
}

/// A singlet of type 0.
struct Droplet {
    float load = 100;
    float total = 2000;
    std::uint32_t group = sweep::no_type;

    sweep::Evidence evidence() const { return {.counts = load / 2, .total = total}; }
};

/// Learnt from 500 droplets, `kinds` in turn, under an anchor of 100 molecules in a cell of 2,000.
sweep::LoadModel<double> learnt_from(const std::vector<Droplet>& kinds, double beta = 0) {
    std::vector<sweep::Evidence> evidence;
    std::vector<std::uint32_t> groups;
    for (std::size_t i = 0; i < 500; ++i) {
        evidence.push_back(kinds[i % kinds.size()].evidence());
        groups.push_back(kinds[i % kinds.size()].group);
    }
    const std::vector<sweep::CellFit> fits(500);
    const sweep::TypeTotals totals{.cells = {1, 1}, .molecules = {2000, 2000}};
    const sweep::Anchor anchor{.loads = {100, 100}};
    const sweep::OffGenes is_off = {{0, 0, 1, 1}, {0, 1, 0, 1}};
    return {four_genes(beta), is_off, anchor, totals, {.fits = fits, .evidence = evidence, .groups = groups}};
}

double load_under(const sweep::LoadModel<double>& model, const Droplet& droplet) {
    return model.alpha({}, droplet.evidence(), droplet.group) * droplet.total;
}

doctest::Approx about(double load) { return doctest::Approx(load).epsilon(0.01); }

}  // namespace

TEST_CASE("the evidence is a cell's counts in the genes that it and its guest lack, up to what soup could give") {
    const std::uint32_t genes[] = {0, 1, 2, 3};
    const auto evidence = [&](const std::vector<double>& counts, const sweep::CellFit& fit) {
        return learnt_from({{}}).evidence(four_genes(), {genes, counts.data(), 4}, fit);
    };
    CHECK(evidence({900, 800, 30, 20}, {.type = 0}).counts == 50);
    CHECK(evidence({900, 800, 30, 20}, {.type = 0}).total == 1750);
    CHECK(evidence({900, 800, 30, 20}, {.type = 0, .guest = 1}).counts == 20);
    CHECK(evidence({900, 800, 700, 20}, {.type = 0}).counts == 20 + 4 * (2 * 25) + 6);
}

TEST_CASE("a load is the posterior mean, which follows the cell's counts as far as droplets differ") {
    const auto posterior_mean = [](double counts, double shape) { return (counts + shape) / (0.5 + shape / 100); };
    const auto alike = learnt_from({{}});
    CHECK(load_under(alike, {}) == about(100));
    CHECK(load_under(alike, {.load = 200}) == about(posterior_mean(100, 50)));

    // Counts of 50 +- 30 vary by 900, of which sampling explains 50.
    const auto unalike = learnt_from({{.load = 40}, {.load = 160}});
    CHECK(load_under(unalike, {.load = 200}) == about(posterior_mean(100, 50.0 * 50 / 850)));
}

TEST_CASE("the prior follows a cell's depth only if the loads do") {
    const Droplet deep{.load = 150, .total = 3000};
    CHECK(load_under(learnt_from({{.load = 50, .total = 1000}, deep}), deep) == about(150));
    CHECK(load_under(learnt_from({{.total = 1000}, {.total = 3000}}), deep) == about(125));
}

TEST_CASE("the prior follows a cell's group") {
    const auto model = learnt_from({{.load = 50, .group = 0}, {.load = 150, .group = 1}});
    CHECK(load_under(model, {.load = 50, .group = 0}) == about(50));
    CHECK(load_under(model, {.load = 150, .group = 1}) == about(150));
    CHECK(load_under(model, {.load = 100, .group = 2}) == about(100));
}

TEST_CASE("a type whose silent genes hold more than the anchor allows keeps the anchor's load") {
    CHECK(load_under(learnt_from({{.load = 300}}), {.load = 300}) == about(100));
}

TEST_CASE("swapped molecules are not load") {
    const Droplet droplet{.load = 100 + 0.05 * 2000};
    CHECK((1 - 0.05) * load_under(learnt_from({droplet}, 0.05), droplet) == about(100));
}

TEST_CASE("a load is at most six times its prior, and nine tenths of the cell") {
    const auto model = learnt_from({{.load = 40}, {.load = 160}});
    CHECK(load_under(model, {.load = 1500}) == about(600));
    CHECK(load_under(model, {.load = 100, .total = 50}) == about(45));
}
