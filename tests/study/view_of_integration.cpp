#include <limpid/study/view_of_integration.hpp>

#include <algorithm>

#include "study/fixtures.hpp"

using namespace study_fixtures;

TEST_CASE("the view of an integration has its map, its clusters' batches and markers, and the columns that tell more") {
    io::Dataset result = reference().data;
    result.obs.columns.push_back(categories("site", Texts(result.obs.size(), "here")));
    const auto shown =
        study::view_of_integration(result, model_of(reference()), {"batch", "site", "absent", "cell_type"});
    CHECK(shown.after == io::matrix_of(result.obsm.at("X_umap")));
    CHECK(shown.before.shape() == shown.after.shape());
    CHECK(shown.batches.names == Texts{"spring", "autumn"});
    CHECK(shown.clusters.labels == labels_of(result, "cluster"));
    REQUIRE(shown.others.size() == 1);
    CHECK(shown.others[0].title == "cell_type");

    const std::uint32_t cluster = shown.clusters.labels[0];
    const auto of_spring = std::span(shown.clusters.labels).first(batch_size);
    CHECK(shown.make_up(cluster, 0) == std::ranges::count(of_spring, cluster));
    CHECK(shown.markers.at(cluster).at(0).starts_with(result.obs.at("cell_type").text(0)));
    REQUIRE(shown.batch_effects.size() == 2);
    CHECK(shown.batch_effects[0].after < shown.batch_effects[0].before / 2);
}
