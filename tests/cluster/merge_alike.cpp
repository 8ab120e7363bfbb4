#include <limpid/cluster/choose_partition.hpp>
#include <limpid/cluster/merge_alike.hpp>

#include "support/common.hpp"

namespace merge_tests {

using namespace limpid;

TEST_CASE("the pieces that Louvain cuts from round clouds are joined again, and the clouds are not") {
    constexpr std::size_t n = 900;
    for (const double gap : {0.0, 5.0}) {
        Matrix<double> points = support::normal_matrix<double>(n, 16, 1);
        for (std::size_t i = 0; i < n; ++i) points(i, 0) += gap * (i % 2 == 0 ? 0.5 : -0.5);
        const Partition pieces =
            louvain(neighbour_graph(nearest_neighbours<double>(points, 15).indices), {.resolution = 2});
        REQUIRE(pieces.count > 4);
        CHECK(merged_where_alike<double>(points, pieces).count == (gap > 0 ? 2 : 1));
    }
}

}  // namespace merge_tests
