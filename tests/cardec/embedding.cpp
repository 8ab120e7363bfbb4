#include <algorithm>
#include <cmath>

#include <limpid/cardec/fit.hpp>
#include <limpid/metrics/agreement.hpp>
#include <limpid/metrics/mixing.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// Poisson cells whose log rates are a sum of programmes, each of which changes every gene at random.
struct Drawn {
    static constexpr std::size_t genes = 300;
    Csr<> counts{.width = genes};
    std::vector<std::uint32_t> batch;
    std::vector<std::uint32_t> type;

    struct Kind {
        std::uint32_t type = 0;
        std::uint32_t batch = 0;
        std::vector<double> programmes = {};  ///< the strength of each
        double depth = 600;
        double depth_spread = 0.2;  ///< of its logarithm
        double capture_spread = 0;  ///< of the logarithm of the batch's rate for a gene
    };

    void add(std::size_t cells, const Kind& kind) {
        std::vector<double> rates(genes);
        for (std::size_t g = 0; g < genes; ++g) {
            double log_rate = Random(1, g).normal() + kind.capture_spread * Random(2, kind.batch, g).normal();
            for (std::size_t k = 0; k < kind.programmes.size(); ++k) {
                log_rate += kind.programmes[k] * Random(3, k, g).normal();
            }
            rates[g] = std::exp(log_rate);
        }
        const double total = limpid::detail::sum_of(rates.data(), genes);
        for (std::size_t i = 0; i < cells; ++i) {
            Random random(4, batch.size());
            const double depth = kind.depth * std::exp(kind.depth_spread * random.normal());
            for (std::size_t g = 0; g < genes; ++g) {
                const auto count = static_cast<float>(random.poisson(depth * rates[g] / total));
                if (count > 0) counts.push(g, count);
            }
            counts.end_cell();
            batch.push_back(kind.batch);
            type.push_back(kind.type);
        }
    }

    cardec::Results<float> embedded(cardec::Options options = quick_embedding()) const {
        options.least_genes = 1;
        return cardec::integrate(counts, {.batch = batch}, options);
    }

    double mixing(const cardec::Results<float>& results) const {
        return metrics::mixing<float>(hvg_part(results), type, batch);
    }
};

/// Of a type that has the programme of its own number.
std::vector<double> only_programme(std::size_t number, double strength) {
    std::vector<double> strengths(number + 1);
    strengths.back() = strength;
    return strengths;
}

cardec::Options untrained() {
    cardec::Options options = quick_embedding();
    options.pretraining.epochs = 0;
    options.refinement.epochs = 0;
    return options;
}

/// Three types in two batches, the second of which is as `second` says.
Drawn in_two_batches(Drawn::Kind second) {
    Drawn drawn;
    second.batch = 1;
    for (const std::uint32_t type : {0, 1, 2}) {
        second.type = type;
        second.programmes = only_programme(type, 0.7);
        drawn.add(120, {.type = type, .programmes = second.programmes});
        drawn.add(120, second);
    }
    return drawn;
}

TEST_CASE("twins teach the encoder to ignore depth, which reconstruction alone does not") {
    Drawn drawn;
    for (const std::uint32_t type : {0, 1, 2}) {
        drawn.add(120, {.type = type, .programmes = only_programme(type, 0.7), .depth = 3000});
        drawn.add(120, {.type = type, .batch = 1, .programmes = only_programme(type, 0.7), .depth = 400});
    }
    // The fit is not told which cells are shallow.
    const auto mixing_under = [&](const cardec::Options& options) {
        return drawn.mixing(cardec::integrate(drawn.counts, {}, options));
    };
    cardec::Options without_twins = quick_embedding();
    without_twins.twin_weight = 0;
    const double trained = mixing_under(quick_embedding());
    CHECK(trained > mixing_under(untrained()) + 0.08);
    CHECK(trained > mixing_under(without_twins) + 0.08);
}

TEST_CASE("boosts even out a protocol's capture of the genes, and leave like batches as they are") {
    const auto boost_error = [](double capture_spread) {
        const auto results = in_two_batches({.capture_spread = capture_spread}).embedded(untrained());
        const Matrix<float>& boost = results.model.scaling.of_branch[cardec::hvg].boost;
        REQUIRE(n_rows(boost) == 2);
        std::vector<double> errors;
        for (std::size_t j = 0; j < n_cols(boost); ++j) {
            const double capture = capture_spread * Random(2, 1, results.model.genes[cardec::hvg][j]).normal();
            errors.push_back(std::log(boost(0, j) / boost(1, j)) - capture);
        }
        const double common = limpid::detail::median(errors);
        for (double& error : errors) error = std::abs(error - common);
        return limpid::detail::median(errors);
    };
    CHECK(boost_error(1) < 0.15);
    CHECK(boost_error(0) < 0.08);
}

TEST_CASE("the mixing loss joins what offsets leave apart") {
    const Drawn drawn = in_two_batches({.depth = 300, .capture_spread = 0.8});
    cardec::Options options = quick_embedding();
    options.pretraining.epochs = 40;
    options.mixing_weight = 10;
    const auto results = drawn.embedded(options);
    options.mixing_weight = 0;
    CHECK(drawn.mixing(results) > drawn.mixing(drawn.embedded(options)) + 0.02);
    CHECK(metrics::purity(drawn.type, results.clusters) > 0.97);
}

TEST_CASE("weak and strong expression of one programme stay apart, and in order") {
    Drawn drawn;
    for (const std::uint32_t level : {0, 1, 2, 3, 4, 5}) {
        drawn.add(80, {.type = level, .programmes = {0.2 * level}, .depth = 3000});
    }
    const auto results = drawn.embedded();
    CHECK(metrics::adjusted_rand_index(drawn.type, results.clusters) > 0.75);
    const Matrix<float> means = limpid::detail::group_means<float>(hvg_part(results), drawn.type, 6);
    const auto from_first = [&](std::size_t level) {
        return limpid::detail::squared_distance(view(means)[0], view(means)[level], n_cols(means));
    };
    for (const std::size_t level : {1, 2, 3, 4}) CHECK(from_first(level + 1) > 1.05 * from_first(level));
}

TEST_CASE("cells of one kind make one cluster") {
    Drawn drawn;
    drawn.add(600, {.depth = 3000});
    CHECK(n_cols(drawn.embedded().memberships) == 1);
}

TEST_CASE("a membership is about the chance that the cluster is the cell's type") {
    Drawn drawn;
    drawn.add(500, {.programmes = {0}});
    drawn.add(300, {.type = 1, .programmes = {0.17}});
    drawn.add(200, {.type = 2, .programmes = {0, 0.7}});
    cardec::Options options = quick_embedding();
    options.clusters = 3;
    const auto results = drawn.embedded(options);
    double confidence = 0;
    double right = 0;
    for (std::size_t i = 0; i < 800; ++i) {
        confidence += results.memberships(i, results.clusters[i]) / 800;
        right += results.clusters[i] == drawn.type[i] ? 1.0 / 800 : 0;
    }
    CHECK(right < 0.99);
    CHECK(std::abs(confidence - right) < 0.05);
    CHECK(results.memberships(999, 2) > 0.99);
}

TEST_CASE("the clustering loss keeps shallower copies of the cells in their clusters") {
    Drawn deep;
    Drawn shallow;
    for (const std::uint32_t type : {0, 1, 2, 3}) {
        deep.add(240 - 40 * type, {.type = type, .programmes = only_programme(type, 0.25), .depth = 1500});
        shallow.add(500, {.type = type, .programmes = only_programme(type, 0.25), .depth = 200});
    }
    const auto agreement_under = [&](double cluster_weight) {
        cardec::Options options = quick_embedding();
        options.cluster_weight = cluster_weight;
        const auto placed = cardec::embed(deep.embedded(options).model, borrow(shallow.counts), {});
        return metrics::adjusted_rand_index(placed.clusters, shallow.type);
    };
    CHECK(agreement_under(1) > agreement_under(0) + 0.004);
}

}  // namespace cardec_tests
