#include <limpid/dataset/table.hpp>

#include "support/files.hpp"

using namespace limpid;
using support::spelt_column;

TEST_CASE("a column that a result would overwrite is kept, unless it says the same") {
    io::Table table{{"a"}, {{"cluster", io::Strings{"1"}}}};
    CHECK(table.put({"cluster", std::vector<std::int64_t>{1}}).empty());
    CHECK(table.columns.size() == 1);
    CHECK(table.put({"cluster", io::Strings{"2"}}) == "cluster_input");
    CHECK(table.put({"cluster", io::Strings{"3"}}) == "cluster_input_input");
    CHECK(spelt_column(table.at("cluster")) == "3");
    CHECK(spelt_column(table.at("cluster_input")) == "1");
    CHECK(spelt_column(table.at("cluster_input_input")) == "2");
}

TEST_CASE("arrays say the same only if all their values do") {
    const io::Column first{.name = "umap", .values = std::vector<float>{1, 2}, .row_shape = {2}};
    const io::Column second{.name = "umap", .values = std::vector<float>{1, 3}, .row_shape = {2}};
    io::Table table{{"a"}, {first}};
    CHECK(table.put(first).empty());
    CHECK(table.put(second) == "umap_input");
}

TEST_CASE("asking for a column that is not there lists those that are") {
    const io::Table table{{"a"}, {{"donor", io::Strings{"x"}}, {"age", std::vector<double>{7}}}};
    CHECK(table.find("doner") == nullptr);
    CHECK_REFUSED(table.at("doner"), "no column 'doner'; the columns are 'donor', 'age'");
}

TEST_CASE("a table's rows are taken with their names") {
    const io::Table table{{"a", "b", "c"}, {{"age", std::vector<double>{1, 2, 3}}}, "barcode"};
    const io::Table taken = io::take_rows(table, std::vector<std::uint32_t>{2, 1});
    CHECK(taken.index == io::Strings{"c", "b"});
    CHECK(taken.index_name == "barcode");
    CHECK(spelt_column(taken.at("age")) == "3,2");
}
