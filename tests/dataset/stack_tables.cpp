#include <limpid/dataset/stack_tables.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
using support::spelt_column;

/// The column that two tables of one row give, the second of which may lack it.
io::Column stacked(const io::Column& upper, const std::vector<io::Column>& lower) {
    const io::Table first{.columns = {upper}};
    const io::Table second{.columns = lower};
    return io::stack_tables({&first, &second}, {1, 1}).at(0);
}

}  // namespace

TEST_CASE("a stacked column keeps a shared type, and otherwise becomes reals or categories") {
    const io::Column whole{"x", std::vector<std::int64_t>{5}};
    CHECK(stacked(whole, {whole}).values == io::Values(std::vector<std::int64_t>{5, 5}));
    CHECK(stacked(whole, {{"x", std::vector<float>{0.5}}}).values == io::Values(std::vector<double>{5, 0.5}));
    CHECK(std::isnan(stacked(whole, {}).number(1)));

    const io::Column mixed = stacked(whole, {{"x", io::Strings{"many"}}});
    CHECK(mixed.codes.has_value());
    CHECK(spelt_column(mixed) == "5,many");
    CHECK(spelt_column(stacked({"x", io::Flags{1}}, {})) == "True,");
}

TEST_CASE("an array of another width stacks as missing") {
    const io::Column wide{.name = "x", .values = std::vector<float>{1, 2}, .row_shape = {2}};
    const io::Column narrow{.name = "x", .values = std::vector<float>{3}, .row_shape = {1}};
    const io::Column both = stacked(wide, {narrow});
    REQUIRE(both.n_values() == 4);
    CHECK(both.number(1) == 2);
    CHECK(std::isnan(both.number(2)));
}
