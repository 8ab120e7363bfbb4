#include <limpid/report/report.hpp>

#include <string>
#include <vector>

#include "report/fixtures.hpp"

using namespace report_fixtures;

namespace {

/// Short enough that no field cuts it.
const std::string markup = "<q \"'&>";
const std::string escaped_markup = "&#60;q &#34;&#39;&#38;&#62;";

std::vector<std::string> verdicts(const std::string& page) { return between(page, "class=\"verdict ", "\""); }

/// What a number that is not finite would be printed as, in an attribute or as text.
bool has_lost_number(const std::string& page) {
    const std::string body = page.substr(page.find("<body>"));
    return has(body, "nan\"") || has(body, "nan ") || has(body, "nan<") || has(body, "inf") || has(body, "9,223");
}

}  // namespace

TEST_CASE("users' text in a sample is escaped wherever it stands") {
    study::SampleOutcome sample = cleaned(markup, {{markup, markup}});
    study::SweepSummary& summary = *sample.summary;
    summary.version = markup;
    summary.options = {{markup, markup}};
    summary.types[0].name = markup;
    summary.most_removed[0].gene = markup;
    summary.plots->markers.genes[0] = markup;
    const std::string page = report::render({.samples = {sample, {.name = markup, .error = markup}}});
    CHECK_FALSE(has(page, "<q"));
    // The name thrice, the warning twice, the version, the option twice, the type thrice, the gene, the marker twice,
    // and the failed sample twice.
    CHECK(between(page, escaped_markup, "").size() == 16);
}

TEST_CASE("users' text in an integration is escaped wherever it stands") {
    study::IntegrationView shown = integration_view();
    shown.batches.names[0] = markup;
    shown.clusters.names[0] = markup;
    shown.others[0].title = markup;
    shown.others[0].names[0] = markup;
    shown.markers[0][0] = markup;
    const std::string page = page_of(integrated({{markup, markup}}), shown);
    CHECK_FALSE(has(page, "<q"));
    CHECK(has(page, "title=\"" + escaped_markup + ": 40.0%\""));
    // The batch four times, the cluster thrice, the column's name and value twice each, the marker, the warning twice.
    CHECK(between(page, escaped_markup, "").size() == 14);
    CHECK_FALSE(has(report::render({.integration = study::IntegrationOutcome{.error = markup}}), "<q"));
}

TEST_CASE("a long name is cut between characters, and control characters become spaces") {
    std::string name = "a\tb";
    std::string shown = "a b";
    for (int i = 3; i < 100; ++i) name += "é";
    for (int i = 3; i < 80; ++i) shown += "é";
    CHECK(between(page_of(cleaned(name)), "<summary>", "</summary>") == std::vector{shown + "…"});
}

TEST_CASE("the verdict follows the warnings and failures") {
    const Warning harmless{"emptied_cells", "Some cells are empty."};
    const Warning grave{"weak_knee", "There is no knee."};
    const std::string page = report::render({.samples = {cleaned("a"),
                                                         cleaned("b", {harmless}),
                                                         cleaned("c", {harmless, grave}),
                                                         {.name = "d", .error = "Cut off."}}});
    CHECK(verdicts(page) == std::vector<std::string>{"good", "good", "check", "failed"});
    CHECK(between(page, "<li>", "</li>") ==
          std::vector<std::string>{"Some cells are empty. <code>emptied_cells</code>\n",
                                   "Some cells are empty. <code>emptied_cells</code>\n",
                                   "There is no knee. <code>weak_knee</code>\n", "Cut off."});
    CHECK(between(page, "<summary>", "</summary>") == std::vector<std::string>{"a", "b", "c"});

    CHECK(verdicts(report::render({.integration = integrated()})) == std::vector<std::string>{"good"});
    CHECK(verdicts(report::render({.integration = integrated({grave})})) == std::vector<std::string>{"check"});
    const std::string failed = report::render({.integration = study::IntegrationOutcome{.error = "No cells."}});
    CHECK(verdicts(failed) == std::vector<std::string>{"failed"});
    CHECK(has(failed, "<li>No cells.</li>"));
}

TEST_CASE("the tables give the summaries' numbers and options") {
    const std::string page = report::render({.samples = {cleaned("a")}, .integration = integrated()});
    CHECK(between(page, "<td class=n>", "<") ==
          std::vector<std::string>{"1,234,567", "31", "89", "57", "4,322", "12.3%", "456"});
    CHECK(has(page, "4,000 cells of 2 batches fall into 2 clusters."));
    CHECK(has(page, "Cleaning (a)<td>limpid 9.8.7, seed 42<br><code>fractional=true, labels=kinds</code>"));
}

TEST_CASE("each library has its row, verdict and figures, under a name that stays text") {
    study::SampleOutcome sample = cleaned("a", {{"few_cells", "Library 'b': Few."}});
    const study::Cleaning figures = *sample.summary;
    sample.summary->libraries = {{figures, markup}, {figures, "b", {{"few_cells", "Few."}}}};
    const std::string page = page_of(sample);
    CHECK_FALSE(has(page, "<q"));
    CHECK(verdicts(page) == std::vector<std::string>{"check", "good", "check"});
    CHECK(between(page, "<summary>", "</summary>") ==
          std::vector<std::string>{"a, library " + escaped_markup, "a, library b"});
    CHECK(between(page, "50 by their mitochondrial share, 4 by few molecules and 3 by few genes", "").size() == 2);
}

TEST_CASE("of many samples, forty are drawn, the doubtful first") {
    report::Contents contents;
    for (int i = 0; i < 44; ++i) contents.samples.push_back(cleaned(std::to_string(i)));
    contents.samples.push_back(cleaned("doubtful", {{"few_cells", "Few."}}));
    const std::string page = report::render(contents);
    const auto drawn = between(page, "<summary>", "</summary>");
    CHECK(verdicts(page).size() == 45);
    REQUIRE(drawn.size() == 40);
    CHECK(drawn.front() == "doubtful");
    CHECK(drawn.back() == "38");
    CHECK(between(page, "<details open>", "").size() == 1);
    CHECK(has(page, "for 40 of the 45 samples"));
}

TEST_CASE("a report of nothing is a page with a heading") {
    CHECK(has(report::render({}), "<body><h1>limpid report</h1></body>"));
}

TEST_CASE("a sample of one cell from which nothing was removed is drawn with finite numbers") {
    study::SampleOutcome sample = cleaned("a");
    study::SweepSummary& summary = *sample.summary;
    summary.types = {{.name = "only", .cells = 1}};
    summary.most_removed.clear();
    summary.plots->rank_curve = {{1, 1, 1}};
    summary.plots->removed_histogram.assign(50, 0);
    summary.plots->markers = {};
    summary.plots->space = std::vector<study::Spot>{{3, 3, 0}};
    const std::string page = page_of(sample);
    CHECK(between(page, "<h4>", "</h4>") == std::vector<std::string>{"Cell calls", "Contamination by cell",
                                                                     "Contamination by type",
                                                                     "Contamination over space"});
    CHECK_FALSE(has_lost_number(page));
}

TEST_CASE("an integration of one batch in one place, with a flat loss, is drawn with finite numbers") {
    study::IntegrationOutcome outcome = integrated();
    outcome.summary->batches.resize(1);
    outcome.summary->plots->curves = {{"pretraining", {.training = {0}}}};
    study::IntegrationView shown = integration_view();
    shown.before.fill(1);
    shown.after.fill(1);
    shown.clusters.labels.assign(6, 0);
    shown.batch_effects.clear();
    const std::string page = page_of(outcome, shown);
    CHECK(has(page, "of 1 batch fall"));
    CHECK_FALSE(has(page, "Batch effect left"));
    CHECK_FALSE(has_lost_number(page));
}
