#include <limpid/correct/new_batch.hpp>

#include "correct/fixtures.hpp"

namespace correct_tests {

/// A corrector that is fitted on the first two batches of a sample, and so does not know the third. It projects cells
/// onto the principal axes and the genes themselves.
struct TwoKnownBatches {
    Sample sample;
    std::size_t known = 800;
    Matrix<double> projected;
    correct::Corrector<double> corrector;

    explicit TwoKnownBatches(const std::vector<std::size_t>& third)
        : sample({{150, 150, 100}, {100, 150, 150}, third}) {
        const auto correction = correction_of(Sample({{150, 150, 100}, {100, 150, 150}}));
        projected = uninitialised<double>(sample.batch.size(), dimensions + genes);
        limpid::detail::copy<double>(multiply<double>(Product::ab, sample.values, correction.axes), view(projected));
        limpid::detail::copy<double>(sample.values, view(projected).col_range(dimensions, dimensions + genes));
        corrector = make_corrector(correction.offsets, correction.finder,
                                   take_rows<double>(projected, limpid::detail::indices_below(known)));
    }

    View<const double> third() const { return view(projected).row_range(known, n_rows(projected)); }

    Matrix<double> corrected() const {
        Matrix<double> values = projected;
        corrector.apply(values, sample.batch);
        return values;
    }
};

TEST_CASE("a new batch is aligned with the study type by type, even if it lacks a type") {
    TwoKnownBatches given({200, 0, 100});
    CHECK(correct::fit_new_batch<double>(given.corrector, 2, given.third(), 1));
    CHECK(given.corrector.n_batches() == 3);
    for (const int type : {0, 2}) {
        CHECK(given.sample.gap(given.projected, {0, type}, {2, type}) > 0.45);
        CHECK(given.sample.gap(given.corrected(), {0, type}, {2, type}) < 0.12);
        CHECK(given.sample.gap(given.corrected(), {0, type}, {1, type}) < 0.12);
    }
}

TEST_CASE("a new batch of a type of its own loses only the study's centre") {
    TwoKnownBatches given({0, 0, 0, 200});
    CHECK_FALSE(correct::fit_new_batch<double>(given.corrector, 2, given.third(), 1));
    const Matrix<double> removed = given.sample.mean(given.projected - given.corrected(), {2, 3});
    CHECK(support::largest_difference(removed, given.corrector.centre) < 1e-9);
}

TEST_CASE("a study that was not corrected leaves a new batch as it is too") {
    const Sample sample({{100, 100}, {100, 100}});
    const auto correction = correction_of(sample, 0);
    const Matrix<double> projected = multiply<double>(Product::ab, sample.values, correction.axes);
    auto corrector = make_corrector(correction.offsets, correction.finder, projected);
    const Matrix<double> moved = projected + 3.0;
    CHECK_FALSE(correct::fit_new_batch<double>(corrector, 2, moved, 1));
    CHECK(support::largest_difference(view(corrector.offsets).row(2), corrector.centre) < 1e-9);
}

TEST_CASE("a new batch that is centred has a mean of 0") {
    TwoKnownBatches given({0, 0, 0, 200});
    correct::centre_new_batch<double>(given.corrector, 2, given.third());
    const Matrix<double> mean = given.sample.mean(given.corrected(), {2, 3});
    CHECK(support::largest_difference(mean, zeros<double>(1, n_cols(mean))) < 1e-9);
    CHECK_THROWS_AS(correct::centre_new_batch<double>(given.corrector, 4, given.third()), InputError);
}

}  // namespace correct_tests
