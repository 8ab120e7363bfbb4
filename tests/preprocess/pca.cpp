#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

Matrix<double> densified(const Csr<double>& sparse) {
    auto dense = zeros<double>(sparse.n_cells(), sparse.n_genes());
    for (std::size_t i = 0; i < sparse.n_cells(); ++i) {
        for (std::size_t j = 0; j < sparse.genes(i).size(); ++j) dense(i, sparse.genes(i)[j]) = sparse.counts(i)[j];
    }
    return dense;
}

Csr<double> logged_counts(std::size_t cells, std::size_t genes) {
    const auto counts = support::poisson_counts(cells, genes, 1, 1);
    std::vector<double> totals(counts.n_cells());
    for (std::size_t i = 0; i < totals.size(); ++i)
        totals[i] = limpid::detail::sum_of(counts.counts(i).data(), counts.counts(i).size());
    return log_normalise<double>(counts, size_factors(totals), Random(1).permutation(genes));
}

}  // namespace

TEST_CASE("sparse products match dense ones at every width") {
    const auto sparse = logged_counts(2100, 30);
    const auto dense = densified(sparse);
    CHECK(support::largest_difference(densified(transposed(sparse)), transposed<double>(dense)) == 0);
    for (const std::size_t width : {1, 9, 24, 33, 47, 64, 131}) {
        const auto other = support::normal_matrix<double>(30, width, width);
        CHECK(support::largest_difference(multiply(sparse, other), multiply<double>(Product::ab, dense, other)) <
              1e-12);
    }
}

TEST_CASE("scaling gives each gene mean 0 and variance 1 in each batch") {
    auto values = logged_counts(400, 12);
    std::vector<std::uint32_t> batch(400);
    std::fill_n(batch.begin(), 150, 1);
    const auto scaling = scale_genes(values, batch);
    const auto dense = densified(values);
    for (std::size_t g = 0; g < 12; ++g) {
        double sum = 0, squares = 0;
        for (std::size_t i = 0; i < 150; ++i) {
            sum += dense(i, g) - scaling.centre(1, g);
            squares += std::pow(dense(i, g) - scaling.centre(1, g), 2);
        }
        CHECK(std::abs(sum) < 1e-9);
        CHECK(squares == doctest::Approx(149));
    }
}

TEST_CASE("truncated PCA matches the eigenvectors of the dense covariance") {
    const auto values = logged_counts(500, 40);
    const auto pca = truncated_pca(values, {.components = 4, .spare = 10, .iterations = 80});
    auto dense = densified(values);
    centre_columns(view(dense));
    const auto exact = limpid::detail::symmetric_eigen(multiply<double>(Product::atb, dense, dense));
    const auto axes = transposed<double>(pca.axes);
    for (std::size_t c = 0; c < 4; ++c) {
        CHECK(pca.variances[c] == doctest::Approx(exact.values[c] / 499));
        CHECK(std::abs(limpid::detail::dot(view(axes)[c], view(exact.vectors)[c], 40)) == doctest::Approx(1));
    }
    CHECK(support::largest_difference(pca.scores, multiply<double>(Product::ab, dense, pca.axes)) < 1e-9);
}

TEST_CASE("components beyond the rank are zero, not NaN") {
    const auto pca = truncated_pca(logged_counts(5, 40));
    CHECK(pca.variances[3] > 0.01);
    for (std::size_t c = 4; c < 32; ++c) CHECK(std::abs(pca.scores(0, c)) < 1e-6);
}
