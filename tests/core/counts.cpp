#include <limpid/core/any_counts.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/sums.hpp>

#include "support/common.hpp"

using namespace limpid;

static_assert(SparseCounts<Csr<>> && SparseCounts<CsrView<int, int, int>> && SparseCounts<AnyCounts>);

TEST_CASE("sums over cells are right, and identical at any thread count") {
    const auto matrix = support::poisson_counts(3000, 20, 1);
    const AnyCounts counts(matrix);
    const auto root_sums = [&] {
        return limpid::detail::sum_over_cells<float>(
            counts, 20, [](float* sums, std::size_t, const auto& genes, const auto& values) {
                for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += std::sqrt(values[j]);
            });
    };
    std::vector<double> expected(20);
    for (std::size_t j = 0; j < matrix.n_stored(); ++j) expected[matrix.indices[j]] += std::sqrt(matrix.values[j]);
    CHECK(support::largest_difference(root_sums(), expected) < 0.01);
    CHECK(support::on_threads(1, root_sums) == support::on_threads(5, root_sums));
}

TEST_CASE("transform_cells keeps the chosen cells in order") {
    const auto counts = support::poisson_counts(500, 10, 2);
    const auto thirds =
        limpid::detail::transform_cells(counts, 10, [](Csr<>& out, std::size_t cell, auto genes, auto values) {
            if (cell % 3 != 0) return;
            for (std::size_t j = 0; j < genes.size(); ++j) out.push(genes[j], values[j]);
            out.end_cell();
        });
    REQUIRE(thirds.n_cells() == 167);
    for (std::size_t cell = 0; cell < 167; ++cell) {
        CHECK(support::largest_difference(thirds.genes(cell), counts.genes(3 * cell)) == 0);
        CHECK(support::largest_difference(thirds.counts(cell), counts.counts(3 * cell)) == 0);
    }
}

TEST_CASE("check_cell refuses what is not a count") {
    using Ints = std::vector<int>;
    CHECK_NOTHROW(limpid::detail::check_cell(0, Ints{4, 0}, Ints{0, 3}, 5));
    CHECK_THROWS_AS(limpid::detail::check_cell(0, Ints{5}, Ints{1}, 5), InputError);
    CHECK_THROWS_AS(limpid::detail::check_cell(0, Ints{-1}, Ints{1}, 5), InputError);
    CHECK_THROWS_AS(limpid::detail::check_cell(0, Ints{1}, Ints{-1}, 5), InputError);
    CHECK_THROWS_AS(limpid::detail::check_cell(0, Ints{1}, std::vector<double>{NAN}, 5), InputError);
}
