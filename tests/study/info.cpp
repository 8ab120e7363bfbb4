#include <limpid/study/info.hpp>

#include "study/fixtures.hpp"

using namespace study_fixtures;

TEST_CASE("the facts of a data set are those of its values and names") {
    io::Dataset data = dataset_of({"A", "B"}, {{1, 0}, {2, 0.5}, {0, 0}});
    data.obs.columns.push_back(categories("donor", {"d", "d", "e"}));
    data.var.columns = {categories("gene_ids", {"id-a", "id-b"}), categories("feature_types", {"Peaks", "Peaks"})};
    const io::Json expected = io::Json::parse(R"({"file": "", "format": "", "barcodes": 3, "features": 2, "nonzeros": 3,
        "total": 3.5, "integer": false, "values": "counts", "first_barcode": "cell0", "first_feature_id": "id-a",
        "columns": ["donor"], "feature_types": ["Peaks"]})");
    CHECK(io::Json(study::info(data)) == expected);
    CHECK(study::info({}).first_barcode.empty());
}
