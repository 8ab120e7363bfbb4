#include <cmath>
#include <string>
#include <vector>

#include "report/fixtures.hpp"

using namespace report_fixtures;

TEST_CASE("the maps show each cell in its group's colour, before and after") {
    const std::string page = page_of(integrated(), integration_view());
    const auto spring_before = marks(figure_titled(page, "Before, by batch"), blue);
    const auto spring_after = marks(figure_titled(page, "After, by batch"), blue);
    REQUIRE(spring_before.size() == 2);
    REQUIRE(spring_after.size() == 2);
    CHECK(spring_before[0].start.x == spring_before[1].start.x);
    CHECK(spring_before[0].start.y > spring_before[1].start.y);
    CHECK(spring_after[0].start.x < spring_after[1].start.x);
    CHECK(spring_after[0].start.y == spring_after[1].start.y);

    const std::string by_sex = figure_titled(page, "After, by sex");
    CHECK(marks(by_sex, blue).size() == 3);
    CHECK(marks(by_sex, orange).size() == 2);
    CHECK(marks(by_sex, grey).size() == 1);
    CHECK(between(by_sex, "</i>", "</span>") == std::vector<std::string>{"f", "m"});
}

TEST_CASE("a cluster's name stands on its middle cell, which an outlier does not move") {
    const std::string figure = figure_titled(page_of(integrated(), integration_view()), "Before, by cluster");
    const auto places = between(figure, "translate(", " ");  // of the two axes' titles, then of the names
    REQUIRE(places.size() == 4);
    CHECK(std::abs(std::stod(places[2]) - marks(figure, blue)[1].start.x) <= 0.55);
}

TEST_CASE("the table of clusters has their sizes, batches and markers") {
    const std::string table = figure_titled(page_of(integrated(), integration_view()), "Clusters");
    CHECK(between(table, "<td class=n>", "<") == std::vector<std::string>{"2,500", "1,500"});
    CHECK(between(table, "title=\"", "\"") ==
          std::vector<std::string>{"spring: 40.0%", "autumn: 60.0%", "autumn: 100.0%"});
    CHECK(between(table, "</div>\n<td>", "<") == std::vector<std::string>{"CD3E, CD2", "none stands out"});
}

TEST_CASE("the batch effect has a bar for the observed counts and one for the denoised") {
    const std::string figure =
        figure_titled(page_of(integrated(), integration_view()), "Batch effect left in the genes");
    const Ruler variation(figure, &Place::x);
    CHECK(variation.linear(marks(figure, grey).at(0).end) == about(0.4));
    CHECK(variation.linear(marks(figure, blue).at(0).end) == about(0.125));
    CHECK(between(figure, "text-anchor=\"start\" style=\"\">", "<") == std::vector<std::string>{"0.400", "0.125"});
}

TEST_CASE("each training that ran has its losses by epoch") {
    const std::string page = page_of(integrated(), integration_view());
    CHECK(between(page, "<h4>Training: ", "<") == std::vector<std::string>{"pretraining", "modelling HVG counts"});
    const std::string figure = figure_titled(page, "Training: modelling HVG counts");
    const Ruler epoch(figure, &Place::x);
    const Ruler loss(figure, &Place::y);
    const auto training = marks(figure, blue);
    const auto held_out = marks(figure, orange);
    REQUIRE(training.size() == 2);
    REQUIRE(held_out.size() == 2);
    CHECK(epoch.linear(training[1].start) == about(2));
    CHECK(loss.linear(training[1].start) == about(2));
    CHECK(loss.linear(held_out[0].start) == about(4));
    CHECK(has(figure, "held-out cells"));
}
