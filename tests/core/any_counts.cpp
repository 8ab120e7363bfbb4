#include <limpid/core/any_counts.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/sparse_product.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// The counts as a dense matrix, read `block` cells at a time.
Matrix<float> dense_of(const AnyCounts& counts, std::size_t block = 7) {
    auto dense = zeros<float>(counts.n_cells(), counts.n_genes());
    const auto add = [&](std::size_t cell, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) dense(cell, genes[j]) += values[j];
    };
    for (std::size_t first = 0; first < counts.n_cells(); first += block) {
        visit_cells(counts, first, std::min(counts.n_cells(), first + block), add);
    }
    return dense;
}

}  // namespace

TEST_CASE("a selection of cells, near and far apart, has their rows") {
    const AnyCounts counts(support::poisson_counts(3000, 9, 1));
    for (const std::size_t size : {0, 40, 2500, 3000}) {
        const auto cells = Random(size).sample(3000, size);
        const auto expected = take_rows<float>(dense_of(counts), cells);
        CHECK(support::largest_difference(dense_of(select_cells(counts, cells), 2000), expected) == 0);
    }
}

TEST_CASE("a stack of matrices is read across their seams") {
    const AnyCounts counts(support::poisson_counts(30, 9, 2));
    const auto rows = [&](std::uint32_t from, std::uint32_t to) {
        return select_cells(counts, detail::indices_where(to, [&](std::uint32_t cell) { return cell >= from; }));
    };
    const AnyCounts stacked = stack_cells({rows(0, 3), rows(3, 3), rows(3, 20), rows(20, 30)});
    CHECK(support::largest_difference(dense_of(stacked), dense_of(counts)) == 0);
}

TEST_CASE("mapped genes ascend, add up where they meet, and may be dropped") {
    Csr<> counts{.width = 4};
    counts.append_cell(std::vector{0, 1, 2, 3}, std::vector{1, 2, 4, 8});
    counts.append_cell(std::vector{2, 3}, std::vector{16, 32});
    const Csr<> mapped = load_cells(map_genes(AnyCounts(counts), {2, no_column, 0, 2}, 3));
    CHECK(mapped.offsets == std::vector<std::uint64_t>{0, 2, 4});
    CHECK(support::largest_difference(mapped.indices, std::vector{0, 2, 0, 2}) == 0);
    CHECK(support::largest_difference(mapped.values, std::vector{4, 9, 16, 32}) == 0);
}

TEST_CASE("sparse products and transposes equal dense ones, at every width of strip") {
    const auto sparse = support::poisson_counts(1100, 6, 3);
    const auto dense = dense_of(AnyCounts(sparse));
    CHECK(support::largest_difference(dense_of(AnyCounts(transposed(sparse))), transposed<float>(dense)) == 0);
    for (const std::size_t width : {1, 17, 40, 100, 250}) {
        const auto factor = support::normal_matrix<float>(6, width, 4);
        CHECK(support::largest_difference(multiply(sparse, factor), multiply<float>(Product::ab, dense, factor)) <
              1e-4);
    }
}

TEST_CASE("a selection keeps the order given, with repeats, however many cells it has") {
    const AnyCounts counts(support::poisson_counts(50, 9, 1));
    auto repeating = detail::indices_below(50);
    repeating[1] = 0;
    for (const auto& cells : {Random(1).permutation(50), Random(2).permutation(20), repeating}) {
        const auto expected = take_rows<float>(dense_of(counts), cells);
        CHECK(support::largest_difference(dense_of(select_cells(counts, cells)), expected) == 0);
    }
}

TEST_CASE("lazy matrices refuse cells and genes that do not exist") {
    const AnyCounts counts(support::poisson_counts(2, 2, 1));
    CHECK_THROWS_AS(select_cells(counts, {0, 2}), InputError);
    CHECK_THROWS_AS(map_genes(counts, {0}, 2), InputError);
    CHECK_THROWS_AS(map_genes(counts, {0, 2}, 2), InputError);
    CHECK_THROWS_AS(stack_cells({counts, map_genes(counts, {0, 1}, 3)}), InputError);
}

TEST_CASE("a product with the transpose matches the dense one, and is the same on any number of threads") {
    const Csr<> sparse = support::poisson_counts(70, 45, 3);
    for (const std::size_t width : {1, 8, 37}) {
        const Matrix<float> dense = support::normal_matrix<float>(70, width, 4);
        const auto product = [&] { return multiply_transposed<float>(sparse, dense); };
        const Matrix<float> expected = multiply<float>(Product::atb, dense_of(AnyCounts(sparse)), dense);
        CHECK(support::largest_difference(product(), expected) < 1e-4);
        CHECK(support::largest_difference(support::on_threads(1, product), support::on_threads(5, product)) == 0);
    }
}
