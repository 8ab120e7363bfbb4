#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/doublets/doublets.hpp>

#include "support/common.hpp"

namespace doublet_tests {
namespace {

using namespace limpid;

constexpr std::size_t n_types = 4;
constexpr std::size_t n_genes = 160;
constexpr std::size_t markers_of_type = 15;

/// How much of each type's expression a cell has.
using Blend = std::array<double, n_types>;

/// The cells from `first` to before `last`.
struct Group {
    std::size_t first;
    std::size_t last;
};

/// A library that is built group by group.
class Library {
public:
    Csr<> counts{.width = n_genes};

    /// Cells of the first `types` types in turn.
    Group add_singlets(std::size_t n, std::size_t types = n_types, double size = 1) {
        return add(n, [&](std::size_t i) { return cell_of(i % types, size); });
    }

    /// Droplets with cells of two types, at a yield of four fifths.
    Group add_doublets(std::size_t n) {
        return add(n, [&](std::size_t i) {
            Blend both = cell_of(i % n_types, 0.8);
            both[(i + 1 + random_.below(n_types - 1)) % n_types] = drawn_size(0.8);
            return both;
        });
    }

    /// Single cells with a share `time(i)` of the second type's expression, and the rest of the first's.
    template <class Time>
    Group add_between(std::size_t n, const Time& time) {
        return add(n, [&](std::size_t i) {
            const double size = drawn_size(1);
            return Blend{size * (1 - time(i)), size * time(i)};
        });
    }

    /// Single cells of one type.
    Group add_type(std::size_t n, std::size_t type, double size) {
        return add(n, [&](std::size_t) { return cell_of(type, size); });
    }

    /// Single cells of the last type, each with up to a `trace` of every other's expression, as real cells have.
    Group add_impure(std::size_t n, double size, double trace) {
        return add(n, [&](std::size_t) {
            Blend blend = cell_of(n_types - 1, size);
            for (std::size_t type = 0; type + 1 < n_types; ++type) {
                blend[type] = blend.back() * trace * random_.uniform();
            }
            return blend;
        });
    }

private:
    double drawn_size(double usual) { return usual * std::exp(0.3 * random_.normal()); }

    Blend cell_of(std::size_t type, double size) {
        Blend blend{};
        blend[type] = drawn_size(size);
        return blend;
    }

    template <class Draw>
    Group add(std::size_t n, const Draw& draw) {
        for (std::size_t i = 0; i < n; ++i) {
            const Blend blend = draw(i);
            const double size = blend[0] + blend[1] + blend[2] + blend[3];
            for (std::size_t gene = 0; gene < n_genes; ++gene) {
                const std::size_t owner = gene / markers_of_type;
                const double level = 2 * std::exp(Random(7, gene).normal()) * (owner < n_types ? blend[owner] : size);
                const auto count = random_.poisson(level);
                if (count > 0) counts.push(gene, static_cast<float>(count));
            }
            counts.end_cell();
        }
        return {counts.n_cells() - n, counts.n_cells()};
    }

    Random random_{1};
};

const doublets::Options quick{.components = 8};

double share_called(const doublets::Results& results, Group group) {
    const auto scores = std::span(results.scores).subspan(group.first, group.last - group.first);
    return static_cast<double>(std::ranges::count_if(scores, doublets::is_doublet)) /
           static_cast<double>(scores.size());
}

bool are_chances(const std::vector<float>& scores) {
    return std::ranges::all_of(scores, [](float score) { return score >= 0 && score <= 1; });
}

}  // namespace

TEST_CASE("the calls follow the evidence, from none in a clean sample to a third of an overloaded one") {
    for (const std::size_t n_doublets : {0, 24, 100}) {
        CAPTURE(n_doublets);
        Library library;
        const Group singlets = library.add_singlets(300 - n_doublets);
        const Group pairs = library.add_doublets(n_doublets);
        const doublets::Results results = doublets::find(library.counts, quick);
        CHECK(are_chances(results.scores));
        CHECK(share_called(results, singlets) == 0);
        if (n_doublets > 0) CHECK(share_called(results, pairs) > 0.75);
    }
}

TEST_CASE("cells on a trajectory are not doublets") {
    Library library;
    library.add_singlets(260);
    const Group path = library.add_between(40, [](std::size_t i) { return 0.2 + 0.015 * static_cast<double>(i); });
    CHECK(share_called(doublets::find(library.counts, quick), path) < 0.15);
}

TEST_CASE("a rare type that looks like a blend, and a type of large cells, are not doublets") {
    Library library;
    library.add_singlets(270, 3);
    const Group large = library.add_type(20, 3, 3);
    const Group blends = library.add_between(20, [](std::size_t) { return 0.5; });
    const doublets::Results results = doublets::find(library.counts, quick);
    CHECK(share_called(results, large) == 0);
    CHECK(share_called(results, blends) <= 0.25);
}

TEST_CASE("large cells are not doublets for looking the same with a small one beside them") {
    Library library;
    library.add_singlets(180, 3, 0.3);
    const Group large = library.add_impure(120, 7.5, 0.3);
    CHECK(share_called(doublets::find(library.counts, quick), large) < 0.05);
}

TEST_CASE("size alone calls no doublet, in a sample of one type or beside real doublets") {
    Library one;
    one.add_type(240, 0, 1);
    const Group twice_as_large = one.add_type(30, 0, 2);
    CHECK(share_called(doublets::find(one.counts), twice_as_large) == 0);

    Library several;
    several.add_singlets(220);
    const Group pairs = several.add_doublets(60);
    const Group dividing = several.add_singlets(20, n_types, 2);
    const doublets::Results results = doublets::find(several.counts, quick);
    CHECK(share_called(results, pairs) > 0.85);
    CHECK(share_called(results, dividing) == 0);
}

TEST_CASE("cells outside the sketch are scored as well, and alike in any order and on any threads") {
    Library library;
    const Group singlets = library.add_singlets(500);
    const Group pairs = library.add_doublets(70);
    const doublets::Options options{.sketch = 250, .components = 8};
    const auto results = support::on_threads(1, [&] { return doublets::find(library.counts, options); });
    CHECK(share_called(results, singlets) < 0.005);
    CHECK(share_called(results, pairs) > 0.85);

    const std::vector<std::uint32_t> order = Random(2).permutation(pairs.last);
    const AnyCounts shuffled = select_cells(borrow(library.counts), order);
    const auto again = support::on_threads(3, [&] { return doublets::find(shuffled, options); });
    CHECK(again.scores == limpid::detail::take(results.scores, order));
}

TEST_CASE("doublets are found in fractional counts") {
    Library library;
    const Group singlets = library.add_singlets(260);
    const Group pairs = library.add_doublets(40);
    for (float& count : library.counts.values) count *= 0.37F;
    const doublets::Results results = doublets::find(library.counts, quick);
    CHECK(share_called(results, singlets) < 0.01);
    CHECK(share_called(results, pairs) > 0.8);
}

TEST_CASE("a made pair's relatives are not among its neighbours") {
    Library library;
    library.add_singlets(doublets::fewest_cells);
    const auto space = doublets::detail::learn_space(library.counts, quick);
    const auto reference = doublets::detail::make_reference(library.counts, space, 1);
    const auto near = doublets::detail::unrelated_neighbours(reference, reference.rows, reference.parents);
    std::size_t relatives = 0;
    for (std::size_t item = 0; item < reference.size(); ++item) {
        for (std::size_t rank = 0; rank < doublets::detail::widest_reach; ++rank) {
            relatives += reference.parents[item].overlap(reference.parents[near.indices(item, rank)]);
        }
    }
    CHECK(relatives == 0);
}

TEST_CASE("tiny, empty and uniform samples have no doublets") {
    for (const std::size_t n : {0, 1, 2, 49, 50, 100}) {
        CAPTURE(n);
        Library library;
        library.add_singlets(n);
        library.counts.end_cell();  // one without counts
        const doublets::Results results = doublets::find(library.counts);
        REQUIRE(results.scores.size() == n + 1);
        CHECK(are_chances(results.scores));
        CHECK(share_called(results, {0, n + 1}) <= 0.02);
        CHECK(results.scores.back() == 0);
    }
    Csr<> identical{.width = 1};
    Csr<> blank{.width = 3};
    for (std::size_t cell = 0; cell < 60; ++cell) {
        identical.push(0, 5);
        identical.end_cell();
        blank.end_cell();
    }
    const doublets::Results results = doublets::find(identical);
    CHECK(are_chances(results.scores));
    CHECK(share_called(results, {0, 60}) == 0);
    CHECK(doublets::Scorer(blank).own_scores() == std::vector<float>(60));
}

TEST_CASE("bad counts and options are refused in the search for doublets") {
    Library library;
    library.add_singlets(3);
    CHECK_THROWS_AS(doublets::find(library.counts, {.sketch = 0}), InputError);
    CHECK_THROWS_AS(doublets::find(library.counts, {.components = 0}), InputError);
    library.counts.values.back() = -1;
    CHECK_THROWS_AS(doublets::find(library.counts), InputError);
}

}  // namespace doublet_tests
