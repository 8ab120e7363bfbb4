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
constexpr double ridge = 10;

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

/// The formula of offsets.hpp for one column, with the first `joined` batches taking part.
struct NaiveOffsets {
    std::vector<double> mass = std::vector<double>(batches * states);
    std::vector<double> sums = mass;
    std::vector<double> offsets = mass;
    std::vector<double> unknowns;  ///< the states' means, then the batches' shifts

    NaiveOffsets(const Csr<double>& members, const Matrix<double>& values, std::size_t column, std::size_t joined) {
        for (std::size_t j = 0; j < members.n_stored(); ++j) {
            mass[members.indices[j]] += members.values[j];
            sums[members.indices[j]] += members.values[j] * values(j / 2, column);
        }
        unknowns = solved(normal_equations(joined));
        for (std::size_t pair = 0; pair < joined * states; ++pair) {
            const double mean = unknowns[pair % states];
            const double shift = unknowns[states + pair / states];
            offsets[pair] = shift + (sums[pair] - mass[pair] * (mean + shift)) / (mass[pair] + ridge);
        }
    }

    Matrix<double> normal_equations(std::size_t joined) const {
        constexpr std::size_t size = states + batches;
        auto system = zeros<double>(size, size + 1);
        for (std::size_t shift = states; shift < size; ++shift) system(shift, shift) = 0.5;
        for (std::size_t pair = 0; pair < joined * states; ++pair) {
            const double a = ridge / (mass[pair] + ridge);
            for (const std::size_t row : {pair % states, states + pair / states}) {
                system(row, pair % states) += a * mass[pair];
                system(row, states + pair / states) += a * mass[pair];
                system(row, size) += a * sums[pair];
            }
        }
        return system;
    }
};

/// With the first `joined` batches taking part.
Offsets<double> offsets_of(const Csr<double>& members, std::size_t joined) {
    std::vector<bool> flags(batches, false);
    std::fill_n(flags.begin(), joined, true);
    return {members, ridge, flags};
}

Offsets<double> batch_means() {
    std::vector<std::uint32_t> batch(n);
    for (std::size_t i = 0; i < n; ++i) batch[i] = i % batches;
    return Offsets<double>::batch_means(batch, batches);
}

double inner_product(const Matrix<double>& a, const Matrix<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

TEST_CASE("offsets and the states' means match a dense solve, and a batch that has not joined gets none") {
    const Csr<double> members = support::two_states_each(n, batches, states);
    const auto values = support::normal_matrix<double>(n, columns, 1);
    for (const std::size_t joined : {3, 2}) {
        const auto offsets = offsets_of(members, joined);
        const Matrix<double> found = transposed<double>(offsets.of(values));
        const Matrix<double> means = offsets.state_means(values);
        for (const std::size_t column : {std::size_t{0}, columns - 1}) {
            const NaiveOffsets naive(members, values, column, joined);
            CHECK(support::largest_difference(view(found).row(column), naive.offsets) < 1e-8);
            for (std::size_t k = 0; k < states; ++k) CHECK(std::abs(means(k, column) - naive.unknowns[k]) < 1e-8);
        }
    }
}

TEST_CASE("a cell loses the blend of its states' offsets") {
    const Csr<double> members = support::two_states_each(n, batches, states);
    const auto values = support::normal_matrix<double>(n, 1, 1);
    const NaiveOffsets naive(members, values, 0, batches);
    Matrix<double> expected = values;
    for (std::size_t j = 0; j < members.n_stored(); ++j) {
        expected(j / 2, 0) -= members.values[j] * naive.offsets[members.indices[j]];
    }
    CHECK(support::largest_difference(offsets_of(members, batches).corrected(values), expected) < 1e-8);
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
    for (const auto& offsets : {offsets_of(members, 3), offsets_of(members, 2), batch_means()}) {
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
    const auto offsets = offsets_of(support::two_states_each(n, batches, states), batches);
    CHECK(support::largest_difference(offsets.of(sparse), offsets.of(dense)) < 1e-10);
}

}  // namespace offsets_tests
