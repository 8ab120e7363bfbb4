#include <limpid/preprocess/gene_stats.hpp>

#include "dense.hpp"
#include "support/common.hpp"

using namespace limpid;

TEST_CASE("a stored zero does not count as a cell with the gene") {
    const Csr<> counts{.width = 3, .offsets = {0, 2, 4}, .indices = {0, 2, 0, 2}, .values = {4, 0, 1, 2}};
    CHECK(cells_per_gene(counts) == std::vector<std::uint32_t>{2, 0, 1});
}

TEST_CASE("size factors are totals over their median, and 1 where that cannot serve") {
    CHECK(size_factors({100, 0, 200, 800, 300}) == std::vector<double>{0.5, 1, 1, 4, 1.5});
    CHECK(size_factors({0, 0, 7}) == std::vector<double>{1, 1, 1});
}

TEST_CASE("gene moments equal the textbook's in each batch, and are zero in a batch without cells") {
    const auto counts = support::poisson_counts(300, 12, 1, 2);
    std::vector<std::uint32_t> batches(300);
    std::fill_n(batches.begin(), 110, 2);
    const auto moments = gene_moments(counts, batches, [](std::size_t, double count) { return count / 2; });
    CHECK(moments.cells == std::vector<std::size_t>{190, 0, 110});
    const Matrix<double> halves = dense::copy_of(counts) / 2;
    for (std::size_t gene = 0; gene < 12; ++gene) {
        for (const std::uint32_t batch : {0, 2}) {
            const auto values = dense::gene_in_batch(halves, gene, batches, batch);
            CHECK(moments.means(batch, gene) == doctest::Approx(dense::mean(values)));
            CHECK(moments.variances(batch, gene) == doctest::Approx(dense::variance(values)));
        }
        CHECK(moments.means(1, gene) == 0);
        CHECK(moments.variances(1, gene) == 0);
    }
}

TEST_CASE("a constant gene has a variance of exactly zero") {
    Csr<> counts{.width = 20};
    for (std::size_t cell = 0; cell < 77; ++cell) {
        for (std::size_t gene = 0; gene < 20; ++gene) counts.push(gene, static_cast<float>(gene + 1));
        counts.end_cell();
    }
    const auto moments = gene_moments(counts, {}, [](std::size_t, double count) { return count / 7; });
    CHECK(support::largest_difference(moments.variances, zeros<double>(1, 20)) == 0);
}
