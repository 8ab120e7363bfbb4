#include <limpid/study/join.hpp>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

using Numbers = std::vector<std::uint32_t>;

study::Study joined(std::vector<study::Input> inputs, const std::string& batch_column = "") {
    study::Record ignored;
    return study::join(std::move(inputs), batch_column, {}, ignored);
}

}  // namespace

TEST_CASE("inputs are joined by gene name, and those with the same genes share a panel") {
    const study::Study all = joined({{dataset_of({"A", "B"}, {{1, 2}}), "x", "early"},
                                     {dataset_of({"C", "A"}, {{3, 4}, {5, 0}}), "y"},
                                     {dataset_of({"B", "A"}, {{6, 7}}), "z", "early"}});
    CHECK(dense(all.data.counts) == Matrix<float>{{1, 2, 0}, {4, 0, 3}, {0, 0, 5}, {7, 6, 0}});
    CHECK(all.batches == io::Strings{"early", "y"});
    CHECK(all.design.batch == Numbers{0, 1, 1, 0});
    CHECK(texts_of(all.data.obs.at("batch")) == Texts{"early", "y", "y", "early"});
    CHECK(all.design.panel == Numbers{0, 1, 1, 0});
    CHECK(all.design.measured == std::vector<io::Flags>{{1, 1, 0}, {1, 0, 1}});
}

TEST_CASE("inputs without names, or with one name, are still batches of their own") {
    const io::Dataset data = dataset_of({"A"}, {{1}});
    CHECK(joined({{data}, {data}}).batches == io::Strings{"input0", "input1"});
    CHECK(joined({{data, "x"}, {data, "x"}}).batches == io::Strings{"x", "x-1"});
    CHECK_REFUSED(joined({}), "there is no input");
}

TEST_CASE("features of other types stay in the data, and are in no panel") {
    io::Dataset data = dataset_of({"A", "anti-A"}, {{1, 2}});
    data.var.columns.push_back(categories("feature_types", {"Gene Expression", "Antibody Capture"}));
    const study::Study all = joined({{data}});
    CHECK(all.data.var.size() == 2);
    CHECK(all.design.measured == std::vector<io::Flags>{{1, 0}});
}

TEST_CASE("a column names the batches only if it is asked for, and then must be complete") {
    io::Dataset data = dataset_of({"A"}, {{1}, {2}, {3}});
    data.obs.columns = {categories("batch", {"p", "q", "p"}), categories("donor", {"d", "", "e"})};
    CHECK(joined({{data}}, "batch").design.batch == Numbers{0, 1, 0});
    CHECK_REFUSED(joined({{data}}, "donor"), "'donor' is missing for 1 of its 3 cells");
    CHECK_REFUSED(joined({{data}}, "site"), "no column 'site'");

    study::Record record;
    const study::Study one = study::join({{data, "x"}}, "", {}, record);
    CHECK(codes_of(record) == Texts{"batch_column_unused"});
    CHECK(record.notes == Texts{"The input's 'batch' is kept as 'batch_input'."});
    CHECK(texts_of(one.data.obs.at("batch_input")) == Texts{"p", "q", "p"});
    CHECK(one.batches == io::Strings{"x"});
}
