#include <limpid/quality/quality.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/common.hpp"

using namespace limpid;
using quality::Verdict;

namespace {

constexpr std::size_t all_genes = 200;
constexpr std::size_t genes_in_a_run = 10;  // the first run is mitochondrial, and each next one marks a type

/// Some cells that are drawn alike.
struct Kind {
    std::size_t cells = 60;
    std::uint32_t type = 0;
    std::uint32_t group = 0;
    double other = 2000;         // molecules
    double mitochondrial = 100;  // molecules
    std::size_t last_gene = all_genes;
};

double rate_of(const Kind& kind, std::size_t gene) {
    constexpr std::size_t first_shared = 50;
    const std::size_t run = gene / genes_in_a_run;
    if (run == 0) return kind.mitochondrial / genes_in_a_run;
    if (gene < first_shared) return run == kind.type + 1 ? 0.1 * kind.other / genes_in_a_run : 0;
    return gene < kind.last_gene ? 0.9 * kind.other / static_cast<double>(kind.last_gene - first_shared) : 0;
}

struct Drawn {
    Csr<> counts{.width = all_genes};
    quality::Known known{.mitochondrial = std::vector<std::uint8_t>(all_genes)};

    explicit Drawn(const std::vector<Kind>& kinds) {
        Random random(3);
        std::fill_n(known.mitochondrial.begin(), genes_in_a_run, 1);
        for (const Kind& kind : kinds) {
            for (std::size_t i = 0; i < kind.cells; ++i) add(kind, random);
        }
    }

    void add(const Kind& kind, Random& random) {
        const double size = std::exp(0.3 * random.normal());
        for (std::size_t g = 0; g < all_genes; ++g) {
            const auto count = random.poisson(size * rate_of(kind, g));
            if (count > 0) counts.push(g, static_cast<float>(count));
        }
        counts.end_cell();
        known.groups.push_back(kind.group);
    }
};

/// The verdict that at least 95% of each kind's cells get.
std::vector<Verdict> verdicts_on(const std::vector<Kind>& kinds) {
    const Drawn drawn(kinds);
    const std::vector<Verdict> all = quality::assess(drawn.counts, drawn.known).verdicts;
    std::vector<Verdict> usual;
    std::size_t first = 0;
    for (const Kind& kind : kinds) {
        std::vector<Verdict> own(&all[first], &all[first] + kind.cells);
        std::ranges::sort(own);
        usual.push_back(own[own.size() / 2]);
        CHECK(std::ranges::count(own, usual.back()) >= 0.95 * kind.cells);
        first += kind.cells;
    }
    return usual;
}

constexpr Kind first_type;
constexpr Kind second_type{.type = 1, .group = 1};

}  // namespace

TEST_CASE("dying cells fail among their type, in a cluster of their own, and as most of the sample") {
    const std::vector expected{Verdict::pass, Verdict::pass, Verdict::high_mito};
    CHECK(verdicts_on({first_type, second_type, {.cells = 5, .other = 300}}) == expected);
    CHECK(verdicts_on({first_type, second_type, {.cells = 140, .other = 300}}) == expected);
    CHECK(verdicts_on({first_type, second_type, {.cells = 30, .group = 2, .other = 300}}) == expected);
    CHECK(verdicts_on({first_type, second_type, {.cells = 200, .group = 2, .other = 300}}) == expected);
}

TEST_CASE("a type with little RNA or many mitochondria passes, and dying cells that it took in do not") {
    const Kind small{.type = 2, .group = 2, .other = 150, .mitochondrial = 25};
    const Kind rich{.type = 3, .group = 3, .mitochondrial = 1500};
    const Kind dying_among_rich{.cells = 8, .group = 3, .other = 1000, .mitochondrial = 750};
    CHECK(verdicts_on({first_type, small, rich, dying_among_rich}) ==
          std::vector{Verdict::pass, Verdict::pass, Verdict::pass, Verdict::high_mito});
}

TEST_CASE("a type of small cells passes though a few large strays hold most of its group's molecules") {
    const Kind small{.type = 2, .group = 2, .other = 100, .mitochondrial = 5};
    const Kind strays{.cells = 6, .group = 2, .other = 20000, .mitochondrial = 1000};
    CHECK(verdicts_on({{.cells = 100, .other = 8000, .mitochondrial = 400}, small, strays}) ==
          std::vector(3, Verdict::pass));
}

TEST_CASE("a few small cells with genes of their own pass within another type, where debris fails") {
    const Kind platelets{.cells = 2, .type = 2, .other = 500, .mitochondrial = 10};
    const Kind debris{.cells = 6, .other = 100, .mitochondrial = 2};
    CHECK(verdicts_on({{.cells = 300, .other = 8000}, platelets, debris}) ==
          std::vector{Verdict::pass, Verdict::pass, Verdict::few_counts});
}

TEST_CASE("a cluster of debris fails by its depth, and a cell of few genes by those") {
    const Kind debris{.cells = 30, .group = 2, .other = 100, .mitochondrial = 2};
    const Kind few_genes{.cells = 2, .last_gene = 65};
    CHECK(verdicts_on({first_type, second_type, debris, few_genes}) ==
          std::vector{Verdict::pass, Verdict::pass, Verdict::few_counts, Verdict::few_genes});
}

TEST_CASE("nuclei pass with many times their usual trace of mitochondrial RNA") {
    CHECK(verdicts_on({{.mitochondrial = 1}, {.cells = 10, .mitochondrial = 60}, {.cells = 4, .mitochondrial = 500}}) ==
          std::vector{Verdict::pass, Verdict::pass, Verdict::high_mito});
}

TEST_CASE("a cell's measures are those of its counts, and a share that cannot be known is NaN") {
    Csr<> counts{.width = 3};
    counts.append_cell(std::vector{0, 1, 2}, std::vector{1, 0, 3});
    counts.end_cell();
    const quality::Results results = quality::assess(counts, {.mitochondrial = {1, 0, 0}});
    CHECK(results.n_genes == std::vector<std::uint32_t>{2, 0});
    CHECK(results.mitochondrial_share[0] == 0.25F);
    CHECK(std::isnan(results.mitochondrial_share[1]));
    CHECK(results.verdicts == std::vector{Verdict::pass, Verdict::few_counts});
    CHECK(std::isnan(quality::assess(counts).mitochondrial_share[0]));
    CHECK(quality::assess(counts.block(1, 2)).verdicts == std::vector{Verdict::few_counts});
    CHECK(quality::assess(counts.block(0, 0)).verdicts.empty());
    CHECK_THROWS_AS(quality::assess(counts, {.groups = {0}}), InputError);
    CHECK_THROWS_AS(quality::assess(counts, {.groups = {0, UINT32_MAX}}), InputError);
    CHECK_THROWS_AS(quality::assess(counts, {.mitochondrial = {1}}), InputError);
}

TEST_CASE("verdicts do not depend on the threads") {
    const Drawn drawn({first_type, second_type, {.cells = 100, .group = 2, .other = 900}});
    const auto verdicts = [&] { return quality::assess(drawn.counts, drawn.known).verdicts; };
    CHECK(support::on_threads(1, verdicts) == support::on_threads(5, verdicts));
}
