#include <limpid/cardec/embed.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("an error in embedding gives the caller's number of the cell") {
    const auto& model = usual_results().model;
    Csr<> counts = with_one_bad_cell(1000, 700);
    CHECK_THROWS_WITH_AS(cardec::embed(model, borrow(counts), {}),
                         "cell 700 has a negative or non-finite value; give raw counts", InputError);
    counts.values[700] = 1;
    counts.indices[900] = usual.genes;
    CHECK_THROWS_WITH_AS(cardec::embed(model, borrow(counts), {}),
                         "cell 900 has a gene index outside the matrix's 900 genes", InputError);
}

}  // namespace cardec_tests
