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

TEST_CASE("a batch that holds only a type of its own is not drawn to the others") {
    const Sample sample({{150, 150, 100}, {100, 150, 150}, {0, 0, 0, 200}});
    const auto after_one_round = correction_of(sample, 1);
    CHECK(after_one_round.joined[0]);
    CHECK(after_one_round.joined[1]);
    CHECK_FALSE(after_one_round.joined[2]);
    const Matrix<double> corrected = correction_of(sample).offsets.corrected(sample.values);
    CHECK(support::largest_difference(sample.mean(corrected, {2, 3}), sample.mean(sample.values, {2, 3})) < 0.01);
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
