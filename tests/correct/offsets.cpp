#include <numeric>

#include <limpid/correct/offsets.hpp>

#include "support/common.hpp"
#include "support/states.hpp"

namespace offsets_tests {

using namespace limpid;
using correct::Offsets;

constexpr std::size_t n = 200;
constexpr std::size_t batches = 3;
constexpr std::size_t states = 4;
constexpr std::size_t columns = 35;  // more than one task's

/// Solves a positive definite system, whose last column is the right side, by Gauss-Jordan elimination.
std::vector<double> solved(Matrix<double> system) {
    const std::size_t size = n_rows(system);
    for (std::size_t pivot = 0; pivot < size; ++pivot) {
        for (std::size_t row = 0; row < size; ++row) {
            const double factor = row == pivot ? 0 : system(row, pivot) / system(pivot, pivot);
            for (std::size_t j = 0; j <= size; ++j) system(row, j) -= factor * system(pivot, j);
        }
    }
    std::vector<double> solution(size);
    for (std::size_t i = 0; i < size; ++i) solution[i] = system(i, size) / system(i, i);
    return solution;
}

/// The formula of offsets.hpp for one factor and one column.
std::vector<double> naive_offsets(const Matrix<double>& mass, const Matrix<double>& ridges, const Matrix<double>& sums,
                                  const std::vector<double>& trust, double cap) {
    constexpr std::size_t size = states + batches;
    auto system = zeros<double>(size, size + 1);
    for (std::size_t pair = 0; pair < batches * states; ++pair) {
        const double m = mass.data()[pair];
        const double a = ridges.data()[pair] / (m + ridges.data()[pair]);
        system(states + pair / states, states + pair / states) += 1e-3 * m;
        for (const std::size_t row : {pair % states, states + pair / states}) {
            system(row, pair % states) += a * m;
            system(row, states + pair / states) += a * m;
            system(row, size) += a * sums(pair, 0);
        }
    }
    const std::vector<double> unknowns = solved(system);
    std::vector<double> offsets;
    for (std::size_t pair = 0; pair < batches * states; ++pair) {
        const double m = mass.data()[pair];
        const double shift = unknowns[states + pair / states];
        const double own = (sums(pair, 0) - m * (unknowns[pair % states] + shift)) / (m + ridges.data()[pair]);
        offsets.push_back(trust[pair / states] * (shift + cap * own));
    }
    return offsets;
}

/// Of two crossed factors and the batches themselves, the last of which has that trust.
Offsets<double> offsets_of(const Csr<double>& members, double last_trust) {
    Offsets<double> offsets(members, {1, 1, last_trust});
    offsets.add_factors({{0, 0, 1}, {0, 1, 1}, {0, 1, 2}}, support::normal_matrix<double>(n, 8, 3), 0.5, 0.3);
    return offsets;
}

Offsets<double> batch_means() {
    std::vector<std::uint32_t> batch(n);
    for (std::size_t i = 0; i < n; ++i) batch[i] = i % batches;
    return Offsets<double>::batch_means(batch, batches);
}

double inner_product(const Matrix<double>& a, const Matrix<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

TEST_CASE("a factor's offsets match a dense solve") {
    const Matrix<double> mass = 10.0 * xt::abs(support::normal_matrix<double>(batches, states, 1));
    const Matrix<double> ridges = 3.0 * xt::abs(support::normal_matrix<double>(batches, states, 2));
    const std::vector<double> trust{1, 0.5, 0};
    Matrix<double> sums = support::normal_matrix<double>(batches * states, 1, 3, 10);
    const std::vector<double> expected = naive_offsets(mass, ridges, sums, trust, 0.8);
    const correct::detail::FactorSolver solver(correct::detail::TwoWayFit(mass, ridges / (mass + ridges)), mass,
                                               0.8 / (mass + ridges), trust);
    solver.to_offsets<double>(sums);
    CHECK(support::largest_difference(sums, expected) < 1e-4);
}

TEST_CASE("a cell loses the blend of its states' offsets") {
    const Csr<double> members = support::two_states_each(n, batches, states);
    const auto values = support::normal_matrix<double>(n, 1, 1);
    const auto offsets = offsets_of(members, 1);
    const Matrix<double> of_pairs = offsets.of(values);
    Matrix<double> expected = values;
    for (std::size_t j = 0; j < members.n_stored(); ++j) {
        expected(j / 2, 0) -= members.values[j] * of_pairs(members.indices[j], 0);
    }
    CHECK(support::largest_difference(expected, values) > 0.01);
    CHECK(support::largest_difference(offsets.corrected(values), expected) < 1e-8);
}

TEST_CASE("the batches' means, as offsets, centre each batch") {
    Matrix<double> values = zeros<double>(n, 1);
    for (std::size_t i = 0; i < n; ++i) values(i, 0) = 5.0 + static_cast<double>(i % batches);
    CHECK(support::largest_difference(batch_means().of(values), std::vector{5.0, 6.0, 7.0}) < 1e-12);
    CHECK(support::largest_difference(batch_means().corrected(values), zeros<double>(n, 1)) < 1e-12);
}

TEST_CASE("correction C and its transpose satisfy (C x) . y = x . (C' y)") {
    const Csr<double> members = support::two_states_each(n, batches, states);
    const auto x = support::normal_matrix<double>(n, columns, 1);
    const auto y = support::normal_matrix<double>(n, columns, 2);
    for (const auto& offsets : {offsets_of(members, 1), offsets_of(members, 0.4), batch_means()}) {
        const double forward = inner_product(offsets.corrected(x), y);
        CHECK(forward == doctest::Approx(inner_product(x, offsets.corrected_transposed(y))).epsilon(1e-9));
    }
}

TEST_CASE("sparse values get the offsets of the same values held dense") {
    const Csr<> counts = support::poisson_counts(n, columns, 1);
    Csr<double> sparse{.width = columns};
    auto dense = zeros<double>(n, columns);
    for (std::size_t i = 0; i < n; ++i) {
        sparse.append_cell(counts.genes(i), counts.counts(i));
        for (std::size_t j = 0; j < counts.genes(i).size(); ++j) dense(i, counts.genes(i)[j]) = counts.counts(i)[j];
    }
    const auto offsets = offsets_of(support::two_states_each(n, batches, states), 1);
    CHECK(support::largest_difference(offsets.of(sparse), offsets.of(dense)) < 1e-10);
}

}  // namespace offsets_tests
