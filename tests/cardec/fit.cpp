#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/fit.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/metrics/mixing.hpp>
#include <limpid/simulate/study.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;
using simulate::Study, simulate::StudyOptions;

const StudyOptions usual{.cells = 900, .genes = 900, .batches = 3, .types = 4, .depth = 900};

cardec::Options quick() {
    cardec::Options options{.variable_genes = 300, .hidden = 48, .dimensions = 12};
    options.counts.minibatch = 128, options.counts.epochs = 5;
    return options;
}

cardec::Results<float> integrated(const Study& study, const cardec::Options& options = quick()) {
    return cardec::integrate(study.in_memory(), {study.batches()}, options);
}

View<const float> hvg_part(const cardec::Results<float>& results) {
    return view(results.embedding).col_range(0, results.model.dimensions());
}

Matrix<float> decoded(const cardec::Model<float>& model, const cardec::Embedded<float>& cells,
                      cardec::Quantity quantity = cardec::Quantity::counts) {
    const auto genes = Random(1).sample(model.n_genes(), model.n_genes());
    auto out = uninitialised<float>(cells.size_factors.size(), genes.size());
    cardec::Decoder<float>(model, quantity, genes)(cells.embedding, cells.size_factors.data(), nullptr, out);
    return out;
}

/// The L1 distance of the cells' values in some genes from their true means, over the sum of those.
double distance_from_truth(const Study& study, View<const float> values, const std::vector<std::uint32_t>& genes) {
    double distance = 0, sum = 0;
    for (std::size_t i = 0; i < values.rows; i += 3) {
        const auto truth = study.true_mean(i);
        for (const auto g : genes) distance += std::abs(values[i][g] - truth[g]), sum += truth[g];
    }
    return distance / sum;
}

}  // namespace

TEST_CASE("batches are mixed and types found, also when batches differ in their mix, are one, or are tiny") {
    for (const auto& [batches, spread] : {std::pair{3, 0.3}, {3, 1.5}, {1, 0.3}, {70, 0.3}}) {
        const int n_batches = batches;
        CAPTURE(n_batches);
        StudyOptions options = usual;
        options.batches = batches, options.mix_spread = spread, options.batch_effect = batches == 70 ? 0.3 : 0.5;
        const Study study(options);
        auto settings = quick();
        settings.embedding_only = true, settings.clusters = 4;
        const auto results = integrated(study, settings);
        CHECK(metrics::adjusted_rand_index(results.clusters, study.types()) > 0.93);
        if (batches == 3) CHECK(metrics::mixing<float>(hvg_part(results), study.types(), study.batches()) > 0.85);
    }
}

TEST_CASE("a type that one batch has alone stays apart, even when the batch holds nothing else") {
    for (const double share : {0.3, 1.0}) {
        for (const std::uint64_t seed : {1, 2}) {
            StudyOptions options = usual;
            options.private_types = 1, options.private_share = share, options.seed = seed;
            const Study study(options);
            auto settings = quick();
            settings.embedding_only = true;
            CHECK(metrics::purity(study.types(), integrated(study, settings).clusters) > 0.97);
        }
    }
}

TEST_CASE(
    "denoised counts are nearer the truth than raw ones and the published method's, and keep the types' differences") {
    const Study study(usual);
    const Csr<> counts = study.in_memory();
    auto raw = zeros<float>(counts.n_cells(), counts.n_genes());
    for_cells(counts, [&](std::size_t i, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) view(raw)[i][genes[j]] = values[j];
    });
    auto as_published = cardec::Options::published();
    as_published.clusters = 4, as_published.least_genes = 50, as_published.variable_genes = 300,
    as_published.hidden = 48, as_published.dimensions = 12;
    as_published.pretraining.epochs = as_published.counts.epochs = 12, as_published.refinement.epochs = 4,
    as_published.pretraining.rate = 1e-3;
    const auto ours = integrated(study), theirs = integrated(study, as_published);
    const auto denoised = decoded(ours.model, ours), by_published = decoded(theirs.model, theirs);
    for (const auto& genes : theirs.model.genes) {
        CHECK(distance_from_truth(study, denoised, genes) < 0.6 * distance_from_truth(study, raw, genes));
        CHECK(distance_from_truth(study, denoised, genes) < distance_from_truth(study, by_published, genes));
    }
    CHECK(metrics::adjusted_rand_index(theirs.clusters, study.types()) > 0.8);
    const auto means = limpid::detail::group_means<float>(denoised, study.types(), 4),
               scores = limpid::detail::group_means<float>(decoded(ours.model, ours, cardec::Quantity::zscores),
                                                           study.types(), 4);
    const std::size_t marker = std::max_element(view(means)[0] + 13, view(means)[0] + 43) - view(means)[0];
    CHECK(view(means)[0][marker] > 20 * view(means)[1][marker]);
    CHECK(view(scores)[0][marker] > view(scores)[1][marker] + 1);
}

TEST_CASE("a fit is the same on any threads, and after being stopped and resumed") {
    const Study study(usual);
    const auto one = support::on_threads(1, [&] { return save(integrated(study).model); });
    auto options = quick();
    unsigned calls = 0, stops = 0;
    options.progress = [&](const Progress&) { return !std::has_single_bit(++calls); };
    cardec::Fit<float> fit(AnyCounts(study.in_memory()), {study.batches()}, options);
    while (!fit.done()) {
        try {
            support::on_threads(5, [&] { fit.advance(); });
        } catch (const Cancelled&) {
            ++stops;
        }
    }
    CHECK(stops > 2);
    CHECK(save(fit.finish().model) == one);
}

TEST_CASE("a saved model embeds as before, in either precision, and a new batch can join it") {
    const Study study(usual);
    const std::size_t known = study.first_barcode(2);
    const Csr<> counts = study.in_memory();
    const auto results = cardec::integrate(counts.block(0, known),
                                           {{study.batches().begin(), study.batches().begin() + known}}, quick());
    auto bytes = save(results.model);
    auto model = cardec::load(bytes);
    CHECK(save(model) == bytes);
    const auto first = counts.block(0, 50);
    CHECK(support::largest_difference(cardec::embed(cardec::load<double>(bytes), borrow(first), {}).embedding,
                                      cardec::embed(model, borrow(first), {}).embedding) < 0.05);

    CHECK_THROWS_AS(cardec::embed(model, borrow(counts), study.batches()), InputError);
    CHECK(add_batch(model, study.counts(2), 2));
    const auto all = cardec::embed(model, borrow(counts), study.batches());
    CHECK(metrics::label_transfer<float>(view(all.embedding).col_range(0, 12), study.types(), study.batches()) > 0.97);
    CHECK(metrics::mixing<float>(view(all.embedding).col_range(0, 12), study.types(), study.batches()) > 0.8);

    bytes[bytes.size() / 2] ^= 1;
    CHECK_THROWS_AS(cardec::load(bytes), InputError);
    bytes.resize(100);
    CHECK_THROWS_AS(cardec::load(bytes), InputError);
}

TEST_CASE("a gene that one panel lacks is denoised from the others, and not taken for zeros") {
    const Study study(usual);
    cardec::Design design{
        .batch = study.batches(), .panel = study.batches(), .measured = {3, std::vector<std::uint8_t>(900, 1)}};
    std::fill_n(design.measured[0].begin(), 5, 0);
    const Csr<> counts = limpid::detail::transform_cells(
        study.counts(), 900, [&](Csr<>& out, std::size_t i, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) {
                if (design.measured[design.panel[i]][genes[j]] != 0) out.push(genes[j], values[j]);
            }
            out.end_cell();
        });
    const auto results = cardec::integrate(counts, design, quick());
    CHECK(results.model.partial.size() == 5);
    const auto denoised = decoded(results.model, results),
               scores = decoded(results.model, results, cardec::Quantity::zscores);
    const auto share = [&](std::size_t first, std::size_t last) {
        double missing = 0, depth = 0;
        for (std::size_t i = first; i < last; ++i)
            missing += limpid::detail::sum_of(view(denoised)[i], 5), depth += results.size_factors[i];
        return missing / depth;
    };
    double observed = 0;
    for (auto j = counts.offsets[300]; j < counts.n_stored(); ++j)
        observed += counts.indices[j] < 5 ? counts.values[j] : 0;
    CHECK(share(0, 300) ==
          doctest::Approx(observed / limpid::detail::sum_of(&results.size_factors[300], 600)).epsilon(0.1));
    CHECK(std::isfinite(limpid::detail::sum_of(scores.data(), scores.size())));
}

TEST_CASE("a type of a dozen cells gets a cluster of its own") {
    const Study study(
        {.cells = 1500, .genes = 900, .batches = 2, .types = 4, .rare_types = 1, .rare_share = 0.008, .depth = 900});
    auto settings = quick();
    settings.embedding_only = true;
    CHECK(metrics::purity(study.types(), integrated(study, settings).clusters) > 0.997);
}

TEST_CASE("a sketch keeps a rare type and a small batch") {
    const Study study(
        {.cells = 12'000, .genes = 2000, .batches = 1, .rare_types = 1, .rare_share = 0.002, .depth = 1000});
    const AnyCounts counts(study.in_memory());
    cardec::Design design{std::vector<std::uint32_t>(12'000)};
    std::fill_n(design.batch.begin(), 60, 1);
    const auto surveyed = cardec::survey(counts, design);
    const auto sketch =
        cardec::draw_sketch(Random(1).sample(12'000, 12'000), 1200, cardec::rarity(counts, surveyed), design, 1);
    CHECK(std::count_if(sketch.begin(), sketch.end(), [&](auto i) { return study.types()[i] == 8; }) >=
          8);  // 2.4 by chance
    CHECK(std::count_if(sketch.begin(), sketch.end(), [](auto i) { return i < 60; }) >= 50);
}

TEST_CASE("odd inputs give finite results for every cell, and bad ones are refused") {
    for (const std::size_t cells : {4, 40}) {
        Csr<> counts = support::poisson_counts(cells, 30, cells, 2);
        counts.end_cell();
        counts.values[0] = 1e7;
        cardec::Design design{std::vector<std::uint32_t>(cells + 1)};
        design.batch[1] = 1, design.batch.back() = 2;
        auto options = quick();
        options.variable_genes = 20, options.naive = cells == 4, options.train_lvg = true, options.counts.rate = 1e6;
        const auto results = cardec::integrate(counts, design, options);
        const auto denoised = decoded(results.model, results);
        CHECK(results.clusters.size() == cells + 1);
        CHECK(results.trained_on.size() == cells);
        CHECK(std::isfinite(limpid::detail::sum_of(results.embedding.data(), results.embedding.size()) +
                            limpid::detail::sum_of(denoised.data(), denoised.size())));
    }
    const Csr<> counts = support::poisson_counts(50, 30, 1, 2);
    CHECK_THROWS_AS(cardec::integrate(counts, {{0, 1}}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.clusters = 60}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.cluster_weight = 3}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.memory = 1e6}), InputError);
}
