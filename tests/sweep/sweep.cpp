#include <limpid/core/vector_math.hpp>
#include "support/assay_scores.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;
using simulate::Assay, simulate::AssayOptions;

const AssayOptions small{.genes = 2500, .cells = 600, .empties = 3000, .types = 4, .depth = 2000, .soup = 150};

Csr<> clean(const Csr<>& counts, const sweep::Options& options = {}, const sweep::Known& known = {}) {
    return load_cells(cleaned(counts, sweep::fit(counts, known, options)));
}

double total(const Csr<>& counts) { return limpid::detail::sum_of(counts.values.data(), counts.n_stored()); }

template <class Change>
AssayOptions varied(const Change& change, AssayOptions options = small) {
    change(options);
    return options;
}

}  // namespace

TEST_CASE("the default helps, and harms no type, on samples of many kinds") {
    const std::pair<const char*, AssayOptions> cases[] = {
        {"usual", small},
        {"one type", varied([](auto& o) { o.types = 1; })},
        {"a dominant type and rare ones", varied([](auto& o) { o.type_ratio = 0.25, o.cells = 1200; })},
        {"faint markers", varied([](auto& o) { o.marker_share = 0.015; })},
        {"heavy soup", varied([](auto& o) { o.soup = 600; })},
        {"almost clean", varied([](auto& o) { o.soup = 5, o.bulk = 0; })},
        {"doublets", varied([](auto& o) { o.doublets = 0.1; })},
        {"plate",
         varied([](auto& o) { o.genes = 3000, o.cells = 200, o.depth = 20'000, o.soup = 700; }, AssayOptions::plate())},
        {"ATAC", varied([](auto& o) { o.cells = 400, o.empties = 2000, o.types = 3; }, AssayOptions::atac())}};
    std::uint64_t seed = 0;
    for (auto [name, options] : cases) {
        const std::string which = name;
        CAPTURE(which);
        options.seed = ++seed;
        const Assay assay(options);
        const auto results = sweep::fit(assay.counts, {}, {.fractional = true});
        const auto scores = support::score(assay, results);
        CHECK(scores.recall > 0.97);
        CHECK(scores.precision > 0.97);
        CHECK(scores.mass_kept > 0.96);
        CHECK(scores.error_left < (which == "almost clean" || which == "ATAC" ? 1 : 0.5));
        CHECK(support::warns(results.warnings, "soup_like_cells") == (which == "one type"));
        CHECK(support::warns(results.warnings, "already_filtered") == (which == "plate"));
    }
}

TEST_CASE("a load that follows position or well is found better with its groups") {
    for (const auto& base : {AssayOptions::visium_hd(), AssayOptions::combinatorial()}) {
        const Assay assay(varied(
            [](auto& o) {
                o.genes = 2000, o.cells = 3000, o.empties = 600, o.types = 3, o.depth = 300, o.soup = 30,
                o.marker_share = 0.15;
            },
            base));
        sweep::Known known{std::vector<std::uint8_t>(3600)};
        std::fill_n(known.is_cell.begin(), 3000, 1);
        const auto without = support::score(assay, sweep::fit(assay.counts, known, {.fractional = true}));
        known.load_groups = base.spatial ? sweep::patches(assay.places) : assay.wells;
        const auto with = support::score(assay, sweep::fit(assay.counts, known, {.fractional = true}));
        CHECK(with.error_left < 0.6);
        CHECK(with.mass_kept > 0.96);
        CHECK(with.cell_error < 0.85 * without.cell_error);
    }
}

TEST_CASE("doublets are flagged, and singlets are not") {
    const Assay assay(varied([](auto& o) { o.doublets = 0.1; }));
    const auto results = sweep::fit(assay.counts);
    double found = 0, real = 0, flagged = 0;
    for (std::size_t i = 0; i < results.fits.size() && results.calls.cells[i] < 600; ++i) {
        const bool doublet = assay.types[results.calls.cells[i]] != assay.guests[results.calls.cells[i]];
        real += doublet, flagged += results.fits[i].is_doublet(), found += doublet && results.fits[i].is_doublet();
    }
    CHECK(found > 0.85 * real);
    CHECK(found > 0.9 * flagged);
}

TEST_CASE("wrong, coarse or partial labels do no harm, and cells outside the sketch are cleaned as well") {
    const Assay assay(small);
    for (int kind = 0; kind < 4; ++kind) {
        CAPTURE(kind);
        sweep::Known known{.labels = assay.types};
        for (std::size_t i = 0; i < 600; ++i) {
            std::uint32_t& label = known.labels[i];
            label = kind == 0 && i % 5 == 0   ? (label + 1) % 4
                    : kind == 1               ? label / 2
                    : kind == 2 && i % 2 == 0 ? sweep::no_type
                                              : label;
        }
        known.labels.resize(assay.counts.n_cells(), sweep::no_type);
        const auto scores = support::score(
            assay, sweep::fit(assay.counts, known, {.fractional = true, .sketch = kind == 3 ? 250U : 600U}));
        CHECK(scores.mass_kept > 0.975);
        CHECK(scores.error_left < 0.45);
    }
}

TEST_CASE("output is whole, unbiased, never above the input, and the same in any order and on any threads") {
    const Assay assay(small);
    const auto results = sweep::fit(assay.counts);
    const Csr<> whole = load_cells(cleaned(assay.counts, results));
    CHECK(std::all_of(whole.values.begin(), whole.values.end(), [](float x) { return x >= 1 && x == std::floor(x); }));
    CHECK(total(whole) == doctest::Approx(total(clean(assay.counts, {.fractional = true}))).epsilon(5e-4));
    bool within = true;
    for (std::size_t i = 0; i < whole.n_cells(); ++i) {
        const auto genes = assay.counts.genes(results.calls.cells[i]);
        for (std::size_t j = 0; j < whole.genes(i).size(); ++j) {
            within &=
                whole.counts(i)[j] <=
                assay.counts.counts(
                    results.calls
                        .cells[i])[std::lower_bound(genes.begin(), genes.end(), whole.genes(i)[j]) - genes.begin()];
        }
    }
    CHECK(within);
    CHECK(support::on_threads(1, [&] { return clean(assay.counts); }).values ==
          support::on_threads(5, [&] { return clean(assay.counts); }).values);

    Csr<> reversed{.width = small.genes};
    for (std::size_t i = assay.counts.n_cells(); i-- > 0;)
        reversed.append_cell(assay.counts.genes(i), assay.counts.counts(i));
    const Csr<> other = clean(reversed);
    REQUIRE(other.n_cells() == whole.n_cells());
    CHECK(total(other) == total(whole));
    CHECK(support::largest_difference(other.counts(0), whole.counts(whole.n_cells() - 1)) == 0);
}

TEST_CASE("cleaning a second, third and fourth time removes under 1% each") {
    Csr<> counts = clean(Assay(small).counts);
    for (int pass = 0; pass < 3; ++pass) {
        const double before = total(counts);
        counts = clean(counts);
        CHECK(total(counts) > 0.99 * before);
    }
}

TEST_CASE("tiny and odd samples come through, and bad ones are refused") {
    for (const std::size_t cells : {1, 2, 5, 25}) {
        for (const auto estimator : {sweep::Estimator::anchored, sweep::Estimator::published}) {
            Csr<> counts = support::poisson_counts(cells, 40, cells, 3);
            counts.end_cell();
            const Csr<> result = clean(counts, {.estimator = estimator, .fractional = true});
            CHECK(result.n_cells() == cells + 1);
            CHECK(total(result) <= total(counts));
            CHECK((estimator == sweep::Estimator::published || total(result) > 0.9 * total(counts)));
        }
    }
    Csr<> counts = support::poisson_counts(50, 40, 1);
    CHECK_THROWS_AS(sweep::fit(counts, {.is_cell = {1, 0}}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {.is_cell = std::vector<std::uint8_t>(50)}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {}, {.memory = 1000}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {}, {.progress = [](const Progress&) { return false; }}), Cancelled);
    counts.values[7] = -1;
    CHECK_THROWS_AS(sweep::fit(counts), InputError);
}
