#include <limpid/core/detail/linalg.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("the three products match a triple loop") {
    const auto a = support::normal_matrix<double>(1300, 7, 1);
    const auto b = support::normal_matrix<double>(7, 5, 2);
    auto expected = zeros<double>(1300, 5);
    for (std::size_t i = 0; i < 1300; ++i) {
        for (std::size_t j = 0; j < 5; ++j) {
            for (std::size_t k = 0; k < 7; ++k) expected(i, j) += a(i, k) * b(k, j);
        }
    }
    CHECK(support::largest_difference(multiply<double>(Product::ab, a, b), expected) < 1e-12);
    CHECK(support::largest_difference(multiply<double>(Product::abt, a, transposed<double>(b)), expected) < 1e-12);
    CHECK(support::largest_difference(multiply<double>(Product::atb, transposed<double>(a), b), expected) < 1e-12);
    CHECK_THROWS_AS(multiply<double>(Product::abt, a, b), InputError);
}

TEST_CASE("a product leaves the host's BLAS thread count as it was") {
    const int before = openblas_get_num_threads();
    openblas_set_num_threads(3);
    const auto a = support::normal_matrix<float>(600, 20, 1);
    multiply<float>(Product::atb, a, a);
    CHECK(openblas_get_num_threads() == 3);
    openblas_set_num_threads(before);
}

TEST_CASE("ridge_inverse inverts") {
    const auto a = support::normal_matrix<double>(30, 6, 3);
    auto gram = multiply<double>(Product::atb, a, a);
    auto identity = zeros<double>(6, 6);
    const auto inverse = limpid::detail::ridge_inverse(gram, 0.5);
    for (std::size_t i = 0; i < 6; ++i) {
        gram(i, i) += 0.5;
        identity(i, i) = 1;
    }
    CHECK(support::largest_difference(multiply<double>(Product::ab, gram, inverse), identity) < 1e-12);
}
