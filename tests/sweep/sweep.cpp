#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/sweep.hpp>

#include "support/assay_scores.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;
using simulate::Assay;
using simulate::AssayOptions;

const AssayOptions small{.genes = 2500, .cells = 600, .empties = 3000, .types = 4, .depth = 2000, .soup = 150};

/// A sketch too small to learn from, which spares the time where doublet scores are not under test.
const doublets::Options no_scores{.sketch = 1};
const sweep::Options expected_counts{.fractional = true, .doublets = no_scores};

Csr<> clean(const Csr<>& counts, sweep::Options options = {}) {
    options.doublets = no_scores;
    const auto results = sweep::fit(counts, {}, options);
    return load_cells(cleaned(counts, results));
}

double total(std::span<const float> counts) { return limpid::detail::sum_of(counts.data(), counts.size()); }
double total(const Csr<>& counts) { return total(counts.values); }

template <class Change>
AssayOptions varied(const Change& change, AssayOptions options = small) {
    change(options);
    return options;
}

void make_one_type_dominant(AssayOptions& options) {
    options.type_ratio = 0.25;
    options.cells = 1200;
}

void make_almost_clean(AssayOptions& options) {
    options.soup = 5;
    options.bulk = 0;
}

void shrink_plate(AssayOptions& options) {
    options.genes = 3000;
    options.cells = 200;
    options.depth = 20'000;
    options.soup = 700;
}

void shrink_atac(AssayOptions& options) {
    options.cells = 400;
    options.empties = 2000;
    options.types = 3;
}

void make_many_and_shallow(AssayOptions& options) {
    options.genes = 2000;
    options.cells = 3000;
    options.empties = 600;
    options.types = 3;
    options.marker_share = 0.15;
    options.depth = 300;
    options.soup = 30;
}

/// Whether no count of the cleaned cells is above that of their `barcodes` in the input, whose genes ascend.
bool lies_within(const Csr<>& output, const Csr<>& input, const sweep::Cells& barcodes) {
    for (std::size_t i = 0; i < output.n_cells(); ++i) {
        const auto genes = input.genes(barcodes[i]);
        for (std::size_t j = 0; j < output.genes(i).size(); ++j) {
            const auto place = std::lower_bound(genes.begin(), genes.end(), output.genes(i)[j]) - genes.begin();
            if (output.counts(i)[j] > input.counts(barcodes[i])[place]) return false;
        }
    }
    return true;
}

/// A few cells of one kind, and a last barcode without counts.
Csr<> tiny_sample(std::size_t cells) {
    Csr<> counts = support::poisson_counts(cells, 40, cells, 3);
    counts.end_cell();
    return counts;
}

/// The part of a cell's counts that the fitted mixture calls its own, from the equations.
double own_molecules(const Csr<>& counts, std::size_t cell, const sweep::Results<float>& results) {
    const sweep::Mixture<float>& mixture = results.mixture;
    const sweep::CellFit& fit = results.fits[cell];
    double sum = 0;
    for (std::size_t j = 0; j < counts.genes(cell).size(); ++j) {
        const std::size_t g = counts.genes(cell)[j];
        const double own = (1 - mixture.beta) * (1 - fit.alpha) * mixture.profiles(fit.type, g);
        const double foreign = (1 - mixture.beta) * fit.alpha * mixture.ambient[g] + mixture.beta * mixture.bulk[g];
        sum += counts.counts(cell)[j] * own / (own + foreign);
    }
    return sum;
}

}  // namespace

TEST_CASE("the default helps, and harms no type, on samples of many kinds") {
    const std::pair<std::string, AssayOptions> cases[] = {
        {"usual", small},
        {"one type", varied([](auto& o) { o.types = 1; })},
        {"a dominant type and rare ones", varied(make_one_type_dominant)},
        {"faint markers", varied([](auto& o) { o.marker_share = 0.015; })},
        {"heavy soup", varied([](auto& o) { o.soup = 600; })},
        {"almost clean", varied(make_almost_clean)},
        {"doublets", varied([](auto& o) { o.doublets = 0.1; })},
        {"plate", varied(shrink_plate, AssayOptions::plate())},
        {"ATAC", varied(shrink_atac, AssayOptions::atac())}};
    for (std::size_t i = 0; i < std::size(cases); ++i) {
        const std::string& which = cases[i].first;
        CAPTURE(which);
        const Assay assay(varied([&](auto& o) { o.seed = i + 1; }, cases[i].second));
        const auto results = sweep::fit(assay.counts, {}, expected_counts);
        const auto scores = support::score(assay, results);
        CHECK(scores.recall > 0.97);
        CHECK(scores.precision > 0.97);
        CHECK(scores.mass_kept > 0.96);
        CHECK(scores.error_left < (which == "almost clean" || which == "ATAC" ? 1 : 0.5));
        CHECK(support::warns(results.warnings, "soup_like_cells") == (which == "one type"));
        CHECK(support::warns(results.warnings, "already_filtered") == (which == "plate"));
    }
}

TEST_CASE("the published estimator helps where each type lacks genes of the soup") {
    const Assay assay({.genes = 600, .cells = 300, .empties = 1500, .types = 3, .marker_share = 0.3, .soup = 300});
    sweep::Options options = expected_counts;
    options.estimator = sweep::Estimator::published;
    const auto results = sweep::fit(assay.counts, {}, options);
    const auto scores = support::score(assay, results);
    CHECK(scores.mass_kept > 0.96);
    CHECK(scores.error_left < 0.5);
}

TEST_CASE("a load that follows position or well is found better with its groups") {
    for (const auto& base : {AssayOptions::visium_hd(), AssayOptions::combinatorial()}) {
        const Assay assay(varied(make_many_and_shallow, base));
        sweep::Known known{.is_cell = std::vector<std::uint8_t>(3600)};
        std::fill_n(known.is_cell.begin(), 3000, 1);
        const auto without = support::score(assay, sweep::fit(assay.counts, known, expected_counts));
        known.load_groups = base.spatial ? sweep::patches(assay.places) : assay.wells;
        const auto with = support::score(assay, sweep::fit(assay.counts, known, expected_counts));
        CHECK(with.error_left < 0.6);
        CHECK(with.mass_kept > 0.96);
        CHECK(with.cell_error < 0.85 * without.cell_error);
    }
}

TEST_CASE("doublets are flagged, and singlets are not") {
    const Assay assay(varied([](auto& o) { o.doublets = 0.1; }));
    sweep::Options options;
    SUBCASE("by default") {}
    SUBCASE("outside either sketch") {
        options.sketch = 450;
        options.doublets.sketch = 350;
    }
    const auto results = sweep::fit(assay.counts, {}, options);
    double real = 0;
    double flagged = 0;
    double found = 0;
    for (std::size_t i = 0; i < results.fits.size() && results.calls.cells[i] < small.cells; ++i) {
        const std::size_t cell = results.calls.cells[i];
        const bool doublet = assay.types[cell] != assay.guests[cell];
        real += doublet;
        flagged += results.fits[i].is_doublet();
        found += doublet && results.fits[i].is_doublet();
    }
    CHECK(found > 0.85 * real);
    CHECK(found > 0.9 * flagged);
}

TEST_CASE("a sample without doublets has none, and the estimator and the labels have no say in the scores") {
    const Assay assay(varied([](auto& o) { o.cells = 200; }));
    const auto results = sweep::fit(assay.counts);
    CHECK(std::ranges::none_of(results.fits, &sweep::CellFit::is_doublet));

    const sweep::Known one_type{.labels = std::vector<std::uint32_t>(assay.counts.n_cells())};
    const sweep::Options briefly{.estimator = sweep::Estimator::published, .published = {.most_iterations = 2}};
    const auto published = sweep::fit(assay.counts, one_type, briefly);
    const auto score = &sweep::CellFit::doublet_score;
    CHECK(std::ranges::equal(results.fits, published.fits, {}, score, score));
}

TEST_CASE("doublet scores are the same in any order and on any threads, outside the sketch too") {
    const Assay assay(varied([](auto& o) {
        o.cells = 200;
        o.empties = 0;
        o.doublets = 0.1;
    }));
    const sweep::Options options{.sketch = 150, .doublets = {.sketch = 100}};
    const std::vector<std::uint32_t> order = Random(1).permutation(200);
    const Csr<> shuffled = load_cells(select_cells(borrow(assay.counts), order));
    const auto results = support::on_threads(1, [&] { return sweep::fit(assay.counts, {}, options); });
    const auto again = support::on_threads(3, [&] { return sweep::fit(shuffled, {}, options); });
    REQUIRE(results.fits.size() == order.size());
    const auto score = &sweep::CellFit::doublet_score;
    CHECK(std::ranges::all_of(results.fits, [](const auto& fit) { return fit.doublet_score > 0; }));
    CHECK(std::ranges::equal(limpid::detail::take(results.fits, order), again.fits, {}, score, score));
}

TEST_CASE("wrong, coarse or partial labels do no harm, and cells outside the sketch are cleaned as well") {
    const Assay assay(small);
    std::vector<std::uint32_t> labels = assay.types;
    std::size_t sketch = small.cells;
    SUBCASE("wrong") {
        for (std::size_t i = 0; i < labels.size(); i += 5) labels[i] = (labels[i] + 1) % 4;
    }
    SUBCASE("coarse") {
        for (auto& label : labels) label /= 2;
    }
    SUBCASE("partial") {
        for (std::size_t i = 0; i < labels.size(); i += 2) labels[i] = sweep::no_type;
    }
    SUBCASE("a small sketch") { sketch = 250; }
    labels.resize(assay.counts.n_cells(), sweep::no_type);
    const auto results =
        sweep::fit(assay.counts, {.labels = labels}, {.fractional = true, .sketch = sketch, .doublets = no_scores});
    const auto scores = support::score(assay, results);
    CHECK(scores.mass_kept > 0.985);
    CHECK(scores.error_left < 0.25);
}

TEST_CASE("output is whole, unbiased, never above the input, and the same in any order and on any threads") {
    const Assay assay(small);
    const auto results = sweep::fit(assay.counts);
    const Csr<> whole = load_cells(cleaned(assay.counts, results));
    CHECK(std::all_of(whole.values.begin(), whole.values.end(), [](float x) { return x >= 1 && x == std::floor(x); }));
    CHECK(total(whole) == doctest::Approx(total(clean(assay.counts, {.fractional = true}))).epsilon(5e-4));
    CHECK(lies_within(whole, assay.counts, results.calls.cells));
    const auto on_threads = [&](int n) { return support::on_threads(n, [&] { return clean(assay.counts); }); };
    CHECK(on_threads(1).values == on_threads(5).values);

    Csr<> reversed{.width = small.genes};
    for (std::size_t i = assay.counts.n_cells(); i > 0; --i) {
        reversed.append_cell(assay.counts.genes(i - 1), assay.counts.counts(i - 1));
    }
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

TEST_CASE("the default leaves a tiny sample of one kind nearly whole") {
    for (const std::size_t cells : {1, 2, 5, 25}) {
        const Csr<> counts = tiny_sample(cells);
        const Csr<> result = clean(counts, {.fractional = true});
        CHECK(result.n_cells() == cells + 1);
        CHECK(total(result) <= total(counts));
        CHECK(total(result) > 0.9 * total(counts));
    }
}

TEST_CASE("the published estimator keeps the own part of a tiny sample, however small it makes that") {
    for (const std::size_t cells : {1, 2, 5, 25}) {
        CAPTURE(cells);
        const Csr<> counts = tiny_sample(cells);
        const auto results = sweep::fit(counts, {}, {.estimator = sweep::Estimator::published, .fractional = true});
        const Csr<> result = load_cells(cleaned(counts, results));
        REQUIRE(result.n_cells() == cells + 1);
        for (std::size_t i = 0; i < cells; ++i) {
            const double own = own_molecules(counts, i, results);
            CHECK(own > 0.05);
            CHECK(total(result.counts(i)) == doctest::Approx(own).epsilon(1e-3).scale(0));
        }
    }
}

TEST_CASE("bad samples and arguments are refused") {
    Csr<> counts = support::poisson_counts(50, 40, 1);
    CHECK_THROWS_AS(sweep::fit(counts, {.is_cell = {1, 0}}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {.is_cell = std::vector<std::uint8_t>(50)}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {}, {.memory = 1000}), InputError);
    CHECK_THROWS_AS(sweep::fit(counts, {}, {.progress = [](const Progress&) { return false; }}), Cancelled);
    counts.values[7] = -1;
    CHECK_THROWS_AS(sweep::fit(counts), InputError);
}
