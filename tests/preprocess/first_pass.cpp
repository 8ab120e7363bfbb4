#include <limpid/preprocess/first_pass.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("the first pass gives each cell's total and the caller's tallies, and refuses a negative count") {
    Csr<> counts{.width = 3, .offsets = {0, 2, 2, 3}, .indices = {2, 0, 2}, .values = {4, 1, 2}};
    const auto count_cells = [](int* cells, std::size_t, const auto& genes, const auto& values) {
        double total = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            ++cells[genes[j]];
            total += values[j];
        }
        return total;
    };
    const auto pass = first_pass<int>(counts, 3, count_cells);
    CHECK(pass.totals == std::vector<double>{5, 0, 2});
    CHECK(pass.tallies == std::vector<int>{1, 0, 2});
    counts.values[1] = -1;
    CHECK_THROWS_AS(first_pass<int>(counts, 3, count_cells), InputError);
}
