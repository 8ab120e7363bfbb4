#include <limpid/dataset/column.hpp>

#include "support/files.hpp"

using namespace limpid;
using support::spelt_column;

TEST_CASE("every kind of column gives its rows as text, empty where they are missing") {
    CHECK(spelt_column({"real", std::vector<double>{0.1, NAN, 1e5}}) == "0.1,,1e+05");
    CHECK(spelt_column({"single", std::vector<float>{0.1F}}) == "0.1");
    CHECK(spelt_column({"flags", io::Flags{1, 0}}) == "True,False");
    CHECK(spelt_column({.values = std::vector<std::int64_t>{-7, 8}, .missing = {0, 1}}) == "-7,");
    CHECK(spelt_column(io::categorical("type", {"B", "T"}, std::vector<std::uint32_t>{1, UINT32_MAX, 0})) == "T,,B");
    CHECK(io::Column{"flags", io::Flags{1}}.number(0) == 1);
    CHECK(std::isnan(io::Column{"text", io::Strings{"1"}}.number(0)));
}

TEST_CASE("categories are numbered as they first appear") {
    const io::Strings texts{"T", "", "B", "T"};
    const io::Column column = io::categorical_of("type", texts.size(), [&](std::size_t row) { return texts[row]; });
    CHECK(column.values == io::Values(io::Strings{"T", "B"}));
    CHECK(column.codes == std::vector<std::int32_t>{0, -1, 1, 0});
}

TEST_CASE("groups keep the order of categories, and leave out those that are unused or empty") {
    const io::Column column{"type", io::Strings{"unused", "B", "", "T"}, std::vector<std::int32_t>{3, -1, 1, 2, 3}};
    const io::Groups groups = io::groups_of(column);
    CHECK(groups.names == io::Strings{"B", "T"});
    CHECK(groups.labels == std::vector<std::uint32_t>{1, UINT32_MAX, 0, UINT32_MAX, 1});
    CHECK(groups.n_missing == 2);

    const io::Groups by_number = io::groups_of({"well", std::vector<double>{2, NAN, 1, 2}});
    CHECK(by_number.names == io::Strings{"2", "1"});
    CHECK(by_number.labels == std::vector<std::uint32_t>{0, UINT32_MAX, 1, 0});
}

TEST_CASE("taking rows keeps a column's kind") {
    const std::vector<std::uint32_t> rows{2, 0};
    const io::Column array{.values = std::vector<float>{1, 2, 3, 4, 5, 6}, .row_shape = {2}};
    CHECK(array.size() == 3);
    CHECK(io::take_rows(array, rows) == io::Column{.values = std::vector<float>{5, 6, 1, 2}, .row_shape = {2}});

    const io::Column nullable{.values = std::vector<std::int64_t>{1, 2, 3}, .missing = {1, 0, 0}};
    CHECK(spelt_column(io::take_rows(nullable, rows)) == "3,");

    const io::Column stage{.values = io::Strings{"I", "II", "III"}, .codes = {{0, 1, 2}}, .ordered = true};
    CHECK(io::take_rows(stage, rows) == io::Column{.values = stage.values, .codes = {{2, 0}}, .ordered = true});
}
