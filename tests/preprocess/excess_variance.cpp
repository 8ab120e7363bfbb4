#include <cmath>
#include <vector>

#include <limpid/preprocess/excess_variance.hpp>

#include "support/common.hpp"

namespace excess_tests {

using namespace limpid;

constexpr std::size_t n_genes = 500;

/// Variances that rise with the mean and then fall, as those of logged counts do.
GeneMoments on_the_trend(const std::vector<std::size_t>& cells) {
    GeneMoments moments{cells, zeros<double>(cells.size(), n_genes), zeros<double>(cells.size(), n_genes)};
    for (std::size_t b = 0; b < cells.size(); ++b) {
        for (std::size_t g = 0; g < n_genes; ++g) {
            const double mean = 0.01 * static_cast<double>(g);
            moments.means(b, g) = mean;
            moments.variances(b, g) = mean * std::exp(-mean);
        }
    }
    return moments;
}

TEST_CASE("genes on the trend have no excess, up to its very ends") {
    CHECK(support::largest_difference(excess_variances(on_the_trend({100})), std::vector<double>(n_genes)) < 1e-12);
}

TEST_CASE("a gene's excess counts by its size and by its batch's cells, and not by its ratio to the trend") {
    GeneMoments moments = on_the_trend({900, 100});
    moments.variances(0, 2) *= 3;
    moments.variances(0, 200) += 0.2;
    moments.variances(0, 480) += 0.1;
    moments.variances(1, 300) += 0.5;
    CHECK(genes_of_excess_variance(moments, 2) == std::vector{200U, 480U});
    CHECK(genes_of_excess_variance(moments, 3) == std::vector{200U, 300U, 480U});
}

}  // namespace excess_tests
