#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>

#include "dense.hpp"
#include "support/common.hpp"

using namespace limpid;

namespace {

Csr<double> logged_counts(std::size_t cells, std::size_t genes) {
    const auto counts = support::poisson_counts(cells, genes, 1, 1);
    std::vector<double> totals(cells);
    for (std::size_t cell = 0; cell < cells; ++cell) {
        for (const float count : counts.counts(cell)) totals[cell] += count;
    }
    return log_normalise<double>(counts, size_factors(totals), Random(1).permutation(genes));
}

}  // namespace

TEST_CASE("the sparse products behind the PCA match dense ones at every width") {
    const auto sparse = logged_counts(2100, 30);
    const auto values = dense::copy_of(sparse);
    CHECK(support::largest_difference(dense::copy_of(transposed(sparse)), transposed<double>(values)) == 0);
    for (const std::size_t width : {1, 9, 24, 33, 47, 64, 131}) {
        const auto other = support::normal_matrix<double>(30, width, width);
        const auto expected = multiply<double>(Product::ab, values, other);
        CHECK(support::largest_difference(multiply(sparse, other), expected) < 1e-12);
    }
}

TEST_CASE("centring subtracts each column's mean, and returns it") {
    Matrix<float> values{{1, 10}, {2, 10}, {6, 40}};
    CHECK(centre_columns(view(values)) == std::vector<float>{3, 20});
    CHECK(support::largest_difference(values, Matrix<float>{{-2, -10}, {-1, -10}, {3, 20}}) == 0);
}

TEST_CASE("truncated PCA matches the eigenvectors of the dense covariance") {
    const auto values = logged_counts(500, 40);
    const auto pca = truncated_pca(values, {.components = 4, .spare = 10, .iterations = 80});
    auto centred = dense::copy_of(values);
    centre_columns(view(centred));
    const auto exact = limpid::detail::symmetric_eigen(multiply<double>(Product::atb, centred, centred));
    const auto axes = transposed<double>(pca.axes);
    for (std::size_t c = 0; c < 4; ++c) {
        CHECK(pca.variances[c] == doctest::Approx(exact.values[c] / 499));
        CHECK(std::abs(limpid::detail::dot(view(axes)[c], view(exact.vectors)[c], 40)) == doctest::Approx(1));
    }
    CHECK(support::largest_difference(pca.scores, multiply<double>(Product::ab, centred, pca.axes)) < 1e-9);
}

TEST_CASE("a PCA that starts from a converged subspace needs one iteration") {
    const auto values = dense::copy_of(logged_counts(200, 40));
    const auto times = [&](const Matrix<double>& v) { return multiply<double>(Product::ab, values, v); };
    const auto back = [&](const Matrix<double>& u) { return multiply<double>(Product::atb, values, u); };
    const auto converged = truncated_pca<double>(40, times, back, {.components = 3, .spare = 8, .iterations = 80});
    const PcaOptions once{.components = 3, .spare = 8, .iterations = 1};
    const auto warm = truncated_pca<double>(40, times, back, once, converged.subspace);
    const auto cold = truncated_pca<double>(40, times, back, once);
    CHECK(support::largest_difference(warm.variances, converged.variances) < 1e-9);
    CHECK(support::largest_difference(cold.variances, converged.variances) > 1e-3);
    CHECK_THROWS_AS(truncated_pca<double>(40, times, back, once, converged.axes), InputError);
}

TEST_CASE("components beyond the rank are zero, not NaN") {
    const auto pca = truncated_pca(logged_counts(5, 40));
    CHECK(pca.variances[3] > 0.01);
    for (std::size_t c = 4; c < 32; ++c) CHECK(std::abs(pca.scores(0, c)) < 1e-6);
}

TEST_CASE("a component's weight falls as its variance nears the last, and is zero beyond the rank") {
    CHECK(support::largest_difference(signal_weights<double>({9, 3, 1}, 1), std::vector{0.9, 0.7, 0.1}) < 1e-12);
    CHECK(support::largest_difference(signal_weights<double>({9, 3, 1}, 2), std::vector{0.81, 0.49, 0.01}) < 1e-12);
    CHECK(signal_weights<double>({9, 1e-12, 0}, 1) == std::vector<double>{1, 0, 0});
}
