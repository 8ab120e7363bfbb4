#include <limpid/sweep/patches.hpp>

#include "support/common.hpp"

TEST_CASE("patches cut the plane into squares, and a point without a place goes to the first") {
    const limpid::Matrix<float> points = {{0, 0}, {1, 2}, {0, 9}, {4, 10}, {9, 0}, {6, 4}, {10, 10}, {NAN, NAN}};
    CHECK(limpid::sweep::patches(points, 2) == std::vector<std::uint32_t>{0, 0, 1, 1, 2, 2, 3, 0});
}
