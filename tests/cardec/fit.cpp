#include <bit>
#include <memory>
#include <string>
#include <utility>

#include <limpid/cardec/fit.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/metrics/agreement.hpp>
#include <limpid/metrics/mixing.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// The mean over the cells of their largest membership.
double confidence(const cardec::Embedded<float>& cells) {
    double sum = 0;
    for (std::size_t i = 0; i < cells.clusters.size(); ++i) sum += cells.memberships(i, cells.clusters[i]);
    return sum / static_cast<double>(cells.clusters.size());
}

/// The last epoch's loss over the first's.
double share_of_loss_left(const cardec::Fitted<float>& fitted, const std::string& stage, std::size_t epochs) {
    const std::vector<double>& losses = fitted.curves.at(stage).training;
    REQUIRE(losses.size() == epochs);
    return losses.back() / losses.front();
}

TEST_CASE("batches are mixed and types found, also when batches differ in their mix, are one, or are tiny") {
    for (const auto& shape : {std::pair{3, 0.3}, {3, 1.5}, {1, 0.3}, {70, 0.3}}) {
        StudyOptions simulated = usual;
        simulated.batches = shape.first;
        simulated.mix_spread = shape.second;
        simulated.batch_effect = simulated.batches == 70 ? 0.3 : 0.5;
        CAPTURE(simulated.batches);
        const Study study(simulated);
        auto options = quick_embedding();
        options.clusters = 4;
        const auto results = integrated(study, options);
        CHECK(metrics::adjusted_rand_index(results.clusters, study.types()) > 0.93);
        if (simulated.batches == 3) {
            CHECK(metrics::mixing<float>(hvg_part(results), study.types(), study.batches()) > 0.85);
        }
    }
}

TEST_CASE("a type that one batch has alone stays apart, even when the batch holds nothing else") {
    for (const double share : {0.3, 1.0}) {
        for (const std::uint64_t seed : {1, 2}) {
            StudyOptions simulated = usual;
            simulated.private_types = 1;
            simulated.private_share = share;
            simulated.seed = seed;
            const Study study(simulated);
            CHECK(metrics::purity(study.types(), integrated(study, quick_embedding()).clusters) > 0.97);
        }
    }
}

TEST_CASE("a type of a dozen cells gets a cluster of its own") {
    const Study study(
        {.cells = 1500, .genes = 900, .batches = 2, .types = 4, .rare_types = 1, .rare_share = 0.008, .depth = 900});
    CHECK(metrics::purity(study.types(), integrated(study, quick_embedding()).clusters) > 0.997);
}

TEST_CASE("the published method finds the types, and each of its trainings lowers its loss") {
    const auto& results = published_results();
    CHECK(metrics::adjusted_rand_index(results.clusters, usual_study().types()) > 0.8);
    CHECK(share_of_loss_left(results, "pretraining", 12) < 0.95);
    CHECK(share_of_loss_left(results, "refining clusters", 4) < 0.999);
    CHECK(share_of_loss_left(results, "modelling HVG counts", 12) < 0.95);
    CHECK(share_of_loss_left(results, "modelling LVG counts", 12) < 0.95);
}

TEST_CASE("each of the default's trainings lowers its loss from the warm start") {
    const auto& results = usual_results();
    CHECK(share_of_loss_left(results, "pretraining", 18) < 0.99);
    CHECK(share_of_loss_left(results, "modelling HVG counts", 5) < 0.995);
    CHECK(share_of_loss_left(results, "modelling LVG counts", 5) < 0.995);
}

TEST_CASE("the published clustering loss draws cells to their centroids") {
    auto options = quick_published();
    options.embedding_only = true;
    options.refinement.rate = 3e-3;
    options.cluster_weight = 0;
    const double without_loss = confidence(integrated(usual_study(), options));
    options.cluster_weight = 1;
    const auto results = integrated(usual_study(), options);
    CHECK(confidence(results) > without_loss + 0.05);
}

TEST_CASE("a fit reports each step and epoch before it runs") {
    auto options = quick();
    options.correction.rounds = 2;
    options.pretraining.epochs = 1;
    options.refinement.epochs = 2;
    options.counts.epochs = 1;
    std::string reports;
    options.progress = [&](const Progress& progress) {
        reports += concat(progress.stage, " ", progress.done, "/", progress.total, "; ");
        return true;
    };
    cardec::Fit<float>(usual_study().counts(), {.batch = usual_study().batches()}, options).finish();
    CHECK(reports ==
          "choosing cells 0/0; choosing genes 0/0; correcting batches 0/2; correcting batches 1/2; "
          "pretraining 0/1; pretraining 1/1; refining clusters 0/2; refining clusters 1/2; refining clusters 2/2; "
          "modelling HVG counts 0/1; modelling HVG counts 1/1; modelling LVG counts 0/1; modelling LVG counts 1/1; ");
}

TEST_CASE("a fit is the same on any threads, and after being stopped and resumed") {
    const auto unbroken = support::on_threads(1, [] { return save(integrated(usual_study(), quick()).model); });
    auto options = quick();
    unsigned calls = 0;
    options.progress = [&](const Progress&) {
        ++calls;
        return !std::has_single_bit(calls);
    };
    cardec::Fit<float> fit(AnyCounts(usual_study().in_memory()), {.batch = usual_study().batches()}, options);
    unsigned stops = 0;
    while (!fit.done()) {
        try {
            support::on_threads(5, [&] { fit.advance(); });
        } catch (const Cancelled&) {
            ++stops;
        }
    }
    CHECK(stops > 2);
    CHECK(save(fit.finish().model) == unbroken);
}

TEST_CASE("odd inputs give finite results for every cell") {
    for (const std::size_t cells : {4, 40}) {
        Csr<> counts = support::poisson_counts(cells, 30, cells, 2);
        counts.end_cell();  // an empty cell, in a batch of its own
        counts.values[0] = 1e7;
        cardec::Design design{.batch = std::vector<std::uint32_t>(cells + 1)};
        design.batch[1] = 1;
        design.batch.back() = 2;
        auto options = quick();
        options.variable_genes = 20;
        options.naive = cells == 4;
        options.train_lvg = true;
        options.counts.rate = 1e4;
        const auto results = cardec::integrate(counts, design, options);
        CHECK(results.clusters.size() == cells + 1);
        CHECK(results.trained_on.size() == cells);
        CHECK(results.too_shallow == 1);
        CHECK(all_finite(results.embedding));
        CHECK(all_finite(decoded(results)));
    }
}

TEST_CASE("bad designs and options are refused") {
    const Csr<> counts = support::poisson_counts(50, 30, 1, 2);
    CHECK_THROWS_AS(cardec::integrate(counts, {.batch = {0, 1}}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.correction = {.ridge = 0}}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.clusters = 60}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.cluster_weight = 3}), InputError);
    CHECK_THROWS_AS(cardec::integrate(counts, {}, {.memory = 1e6}), InputError);
}

TEST_CASE("a fit goes on to the same result when it is moved between all its steps") {
    auto fit = std::make_unique<cardec::Fit<float>>(usual_study().counts(),
                                                    cardec::Design{.batch = usual_study().batches()}, quick());
    while (!fit->done()) {
        fit->advance();
        fit = std::make_unique<cardec::Fit<float>>(std::move(*fit));
    }
    CHECK(save(fit->finish().model) == save(usual_results().model));
}

TEST_CASE("a fit that has failed says so if it is asked to go on") {
    cardec::Fit<float> fit(AnyCounts(support::poisson_counts(50, 30, 1, 2)), {}, {.clusters = 60});
    CHECK_THROWS_AS(fit.finish(), InputError);
    CHECK_FALSE(fit.done());
    CHECK_THROWS_WITH_AS(fit.advance(), "the fit cannot go on after its last error", Error);
}

TEST_CASE("every stage holds out the same cells") {
    auto options = quick_published();
    options.embedding_only = true;
    options.refinement.epochs = 1;
    options.refinement.rate = 1e-12;  // so that it judges the pretrained weights
    const auto curves = integrated(usual_study(), options).curves;
    const double pretrained = curves.at(std::string(cardec::curves::pretraining)).validation.back();
    const double refined = curves.at(std::string(cardec::curves::refinement)).validation.back();
    CHECK(refined == doctest::Approx(pretrained).epsilon(1e-5));
}

}  // namespace cardec_tests
