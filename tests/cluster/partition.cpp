#include <limpid/cluster/partition.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("groups are numbered by falling size, without gaps, and equal ones keep their order") {
    const Partition partition = numbered_by_size({7, 2, 9, 9, 4, 9, 7});
    CHECK(partition.labels == std::vector<std::uint32_t>{1, 2, 0, 0, 3, 0, 1});
    CHECK(partition.count == 4);
    CHECK(numbered_by_size({}).count == 0);
}
