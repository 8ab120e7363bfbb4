#include <limpid/correct/correction.hpp>

#include "correct/fixtures.hpp"

namespace correct_tests {

TEST_CASE("each type is aligned between batches of very different mixes, and types stay apart") {
    const Sample sample({{300, 100, 50}, {50, 100, 300}});
    const auto correction = correction_of(sample);
    const Matrix<double> corrected = correction.offsets.corrected(sample.values);
    for (const int type : {0, 1, 2}) {
        CHECK(sample.gap(sample.values, {0, type}, {1, type}) > 0.45);
        CHECK(sample.gap(corrected, {0, type}, {1, type}) < 0.1);
    }
    const double types_apart = sample.gap(sample.values, {0, 0}, {0, 2});
    CHECK(sample.gap(corrected, {0, 0}, {1, 2}) == doctest::Approx(types_apart).epsilon(0.05));
}

/// The root mean square of the differences.
double distance(const Matrix<double>& a, const Matrix<double>& b) { return std::sqrt(xt::mean((a - b) * (a - b))()); }

/// Each batch dealt into so many, which are numbered one after another.
std::vector<std::uint32_t> in_replicates(std::vector<std::uint32_t> batch, std::uint32_t count) {
    for (std::uint32_t i = 0; i < batch.size(); ++i) batch[i] = batch[i] * count + i % count;
    return batch;
}

TEST_CASE("an effect as large as the differences between types, and unlike in each, is removed") {
    const Sample sample({{60, 60, 60, 60}, {60, 60, 60, 60}}, 0.9, 0.4);
    const auto correction = correction_of(sample);
    const Matrix<double> corrected = correction.offsets.corrected(sample.values);
    CHECK(correction.trust == std::vector{1.0, 1.0});
    for (const int type : {0, 1, 2, 3}) {
        CHECK(sample.gap(sample.values, {0, type}, {1, type}) > 1.25);
        CHECK(sample.gap(corrected, {0, type}, {1, type}) < 0.25);
        CHECK(sample.gap(corrected, {0, type}, {1, (type + 1) % 4}) > 1.2);
    }
}

TEST_CASE("a batch that holds only a type of its own stays in place, also when it is dealt into replicates") {
    const Sample sample({{150, 150, 100}, {100, 150, 150}, {0, 0, 0, 200}});
    for (const std::uint32_t replicates : {1, 3}) {
        const auto correction = correction_of(sample.values, in_replicates(sample.batch, replicates));
        CHECK(correction.trust.front() == 1);
        CHECK(correction.trust.back() == 0);
        const Matrix<double> corrected = correction.offsets.corrected(sample.values);
        CHECK(distance(sample.mean(corrected, {2, 3}), sample.mean(sample.values, {2, 3})) < 1e-6);
        CHECK(sample.gap(corrected, {0, 1}, {1, 1}) < 0.1);
    }
}

TEST_CASE("dealing batches into replicates finds their families, and hardly changes the correction") {
    const Sample sample({{200, 200, 200}, {200, 200, 200}}, 0.3, 0.3);
    const Matrix<double> whole = correction_of(sample).offsets.corrected(sample.values);
    const auto dealt = correction_of(sample.values, in_replicates(sample.batch, 6));
    CHECK(dealt.families == std::vector<std::uint32_t>{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1});
    const Matrix<double> corrected = dealt.offsets.corrected(sample.values);
    CHECK(distance(whole, sample.values) > 0.25);
    CHECK(distance(corrected, whole) < 0.06);
    for (const int type : {0, 1, 2}) CHECK(sample.gap(corrected, {0, type}, {1, type}) < 0.06);
}

TEST_CASE("without a batch effect, two neighbouring types that each batch has one of are left apart") {
    Sample sample({{200, 200, 200, 60, 0}, {200, 200, 200, 0, 60}}, 0, 0);
    const Matrix<double> way_back = sample.mean(sample.values, {0, 3}) - sample.mean(sample.values, {1, 4});
    for (std::size_t i = 0; i < sample.type.size(); ++i) {
        if (sample.type[i] == 4) limpid::detail::add_scaled(view(sample.values)[i], 0.75, way_back.data(), genes);
    }
    const Matrix<double> corrected = correction_of(sample).offsets.corrected(sample.values);
    CHECK(sample.gap(corrected, {0, 3}, {1, 4}) > 0.75 * sample.gap(sample.values, {0, 3}, {1, 4}));
    CHECK(distance(corrected, sample.values) < 0.04);
    CHECK(correction_of(Sample({{300, 100}, {100, 300}}, 0, 0)).effect < 0.3);
    CHECK(correction_of(Sample({{300, 100}, {100, 300}}, 0.1, 0)).effect == 1);
}

TEST_CASE("a sorted sample gets the offsets of its level in a factor, which other batches show") {
    Sample sample({{150, 150, 100}, {100, 150, 150}, {150, 100, 150}, {0, 120, 0}}, 0, 0);
    const std::vector<std::uint32_t> chemistry{0, 0, 1, 1};
    for (std::size_t i = 0; i < sample.batch.size(); ++i) {
        for (std::size_t g = 0; g < genes; ++g) {
            sample.values(i, g) += 0.6 * Random(5, chemistry[sample.batch[i]], g).normal();
            sample.values(i, g) += 0.25 * Random(6, g).normal() * (sample.batch[i] == 3 ? 1 : 0);
        }
    }
    const auto gap_under = [&](const Factors& factors) {
        const auto correction = correction_of(sample.values, sample.batch, factors);
        return sample.gap(correction.offsets.corrected(sample.values), {0, 1}, {3, 1});
    };
    CHECK(gap_under({}) > 0.5);
    CHECK(gap_under({chemistry}) < 0.3);
    CHECK_THROWS_AS(gap_under({{0, 1}}), InputError);
}

TEST_CASE("with no rounds nothing is corrected") {
    const Sample sample({{100, 100}, {100, 100}});
    CHECK(correction_of(sample, 0).offsets.corrected(sample.values) == sample.values);
}

TEST_CASE("cells without a batch each are refused") {
    const correct::Values values(sparse(Sample({{10, 10}, {10, 10}}).values));
    CHECK_THROWS_AS(correct::find_correction(values, {}), InputError);
}

}  // namespace correct_tests
