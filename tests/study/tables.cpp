#include <limpid/study/tables.hpp>

#include <cmath>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

/// Sample t has no cell in cluster 0, and no counts of gene C.
io::Dataset five_cells() {
    io::Dataset data = dataset_of({"A", "B", "C"}, {{1, 0, 2}, {3, 0.6, 4}, {100, 100, 100}, {5, 6, 7}, {8, 0, 0}});
    data.obs.columns = {categories("sample", {"s", "s", "s", "s", "t"}),
                        categories("cluster", {"0", "0", "0", "1", "1"})};
    return data;
}

using Sums = std::vector<std::uint32_t>;

}  // namespace

TEST_CASE("pseudobulks sum each sample's singlets by cluster") {
    io::Dataset data = five_cells();
    CHECK(study::tables(data).pseudobulks.at(0).counts == Sums{104, 101, 106});

    data.obs.columns.push_back({"is_doublet", io::Flags{0, 0, 1, 0, 0}});
    const study::Tables tables = study::tables(data);
    REQUIRE(tables.pseudobulks.size() == 3);
    CHECK(tables.pseudobulks[0].cells == 2);
    CHECK(tables.pseudobulks[0].counts == Sums{4, 1, 6});
    CHECK(tables.pseudobulks[1].counts == Sums{5, 6, 7});
    CHECK(tables.samples[tables.pseudobulks[2].sample] == "t");
    CHECK(tables.pseudobulks[2].cluster == 1);
}

TEST_CASE("cells of poor quality are left out of pseudobulks, and those that were not judged are not") {
    io::Dataset data = five_cells();
    data.obs.columns.push_back(categories("qc_pass", {"True", "", "False", "True", "True"}));
    CHECK(study::tables(data).pseudobulks.at(0).counts == Sums{4, 1, 6});
}

TEST_CASE("a gene that a sample did not measure has no count there, rather than 0") {
    const io::Dataset data = five_cells();
    const io::Flags of_t = study::features_measured(data, dataset_of({"B", "A"}, {}));
    const study::Tables tables = study::tables(data, {{1, 1, 1}, of_t});
    const study::Pseudobulk& t = tables.pseudobulks.at(2);
    CHECK(tables.count(t, 0) == 8);
    CHECK(tables.count(t, 1) == 0);
    CHECK_FALSE(tables.count(t, 2).has_value());
    CHECK_REFUSED(study::tables(data, {of_t}), "a row for each sample");
}

TEST_CASE("each cluster's best marker is one of its type's") {
    io::Dataset data = reference().data;
    data.obs.columns.push_back(categories("sample", texts_of(data.obs.at("batch"))));
    const study::Tables tables = study::tables(data);
    const auto clusters = labels_of(data, "cluster");
    for (std::size_t cell = 0; cell < clusters.size(); cell += 29) {
        const Marker& best = tables.markers.at(clusters[cell]).at(0);
        CHECK(tables.genes.symbols[best.gene].starts_with(data.obs.at("cell_type").text(cell)));
    }
}

TEST_CASE("doublets are left out of pseudobulks whatever the type and spelling of their flags") {
    const std::vector<io::Column> spellings{
        {"is_doublet", std::vector<std::int64_t>{0, 0, 1, 0, 0}},
        {"is_doublet", std::vector<float>{0, NAN, 1, -0.F, 0}},
        {"is_doublet", std::vector<double>{0, 0, 1, NAN, 0}},
        {"is_doublet", io::Strings{"FALSE", "NA", "TRUE", "", "nan"}},
        {"is_doublet", io::Strings{"0.0", "0.00", " 1.0", "<NA>", "None"}},
        categories("is_doublet", {"F", "", "T", "f", "no"}),
        {.name = "is_doublet", .values = std::vector<std::int64_t>{0, 1, 1, 0, 0}, .missing = {0, 1, 0, 0, 0}},
        {.name = "is_doublet", .values = io::Flags{0, 1, 1, 0, 0}, .missing = {0, 1, 0, 0, 0}}};
    for (std::size_t i = 0; i < spellings.size(); ++i) {
        CAPTURE(i);
        io::Dataset data = five_cells();
        data.obs.columns.push_back(spellings[i]);
        const study::Tables tables = study::tables(data);
        CHECK(tables.pseudobulks.size() == 3);
        CHECK(tables.pseudobulks.at(0).counts == Sums{4, 1, 6});
    }
}

TEST_CASE("a value of is_doublet that is no flag is refused by name") {
    for (const std::string value : {"Singlet", "0.5", "2", "10", "1.01", "true.0"}) {
        io::Dataset data = five_cells();
        data.obs.columns.push_back(categories("is_doublet", {"0", "1", value, "0", "0"}));
        CHECK_REFUSED(study::tables(data), "obs['is_doublet'] holds '" + value + "'");
    }
}
