#include <limpid/study/summary_json.hpp>

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

using namespace limpid;

namespace {

/// No two numbers are alike, so a field under the wrong key shows.
constexpr std::string_view stored_sweep = R"({
    "command": "sweep", "version": "0.1.0", "seed": 7, "options": {"fractional": false, "labels": ""},
    "warnings": [{"code": "few_cells", "message": "Few."}], "notes": ["A note."],
    "input": "a.h5", "fingerprint": "1f", "calls": "limpid", "barcodes": 900, "cells": 40, "cells_below_knee": 3,
    "knee": 510.0, "doublets": 2, "median_counts": 1200.5, "load": 81.0, "load_of_empties": 64.0, "beta": 0.01,
    "removed": 0.07, "iterations": 12, "converged": true,
    "types": [{"name": "type 1", "cells": 39, "removed": 0.06, "low": 0.02, "high": 0.11}],
    "most_removed": [{"gene": "HBB", "molecules": 330.0, "share": 0.8}],
    "plots": {"rank_curve": [[5.0, 4100.0, 0.9]], "removed_histogram": [38.0, 0.0],
              "markers": {"genes": ["LYZ"], "types": [4], "values": [[[0.95, 6.5, 0.85, 6.25]]]},
              "space": [[1.5, 2.5, 0.03]]}})";

/// As text, which also tells 38 from 38.0.
void check_round_trip(const auto& summary, std::string_view stored) {
    CHECK(io::json_text(summary) == io::json_text(io::Json::parse(stored)));
}

}  // namespace

TEST_CASE("a stored summary of a sample fills each field, and is written back as it was") {
    const auto summary = study::parse_summary<study::SweepSummary>(stored_sweep).value();
    CHECK(summary.seed == 7);
    CHECK(summary.warnings.at(0).code == "few_cells");
    CHECK(std::vector{summary.barcodes, summary.cells, summary.cells_below_knee, summary.doublets,
                      summary.iterations} == std::vector<std::size_t>{900, 40, 3, 2, 12});
    CHECK(std::vector{summary.knee, summary.median_counts, summary.load, summary.load_of_empties, summary.beta,
                      summary.removed} == std::vector<double>{510, 1200.5, 81, 64, 0.01, 0.07});
    const study::RemovedFromType& type = summary.types.at(0);
    CHECK(std::vector{type.low, type.removed, type.high} == std::vector{0.02, 0.06, 0.11});
    const study::SweepPlots& plots = summary.plots.value();
    CHECK(plots.rank_curve.at(0).rank == 5);
    CHECK(plots.rank_curve.at(0).total == 4100);
    const study::MarkerDot& dot = plots.markers.values.at(0).at(0);
    CHECK(std::vector{dot.before.share, dot.before.mean, dot.after.share, dot.after.mean} ==
          std::vector{0.95, 6.5, 0.85, 6.25});
    CHECK(plots.space.value().at(0).y == 2.5);
    check_round_trip(summary, stored_sweep);
}

TEST_CASE("a run's steps hold a summary or an error") {
    io::Json sound = io::Json::parse(stored_sweep);
    sound.erase("plots");
    sound["name"] = "a";
    sound["reused"] = true;
    io::Json stored = io::Json::parse(R"({"version": "0.1.0", "seed": 7, "failed": ["b"], "fingerprint": "2e",
        "samples": [{"name": "b", "error": "Cut off."}], "integration": {"error": "No cells."}})");
    stored["samples"].push_back(sound);

    const auto run = stored.get<study::RunSummary>();
    REQUIRE(run.samples.size() == 2);
    CHECK(run.samples[0].failed());
    CHECK(run.samples[0].error == "Cut off.");
    CHECK(run.samples[1].name == "a");
    CHECK(run.samples[1].reused == true);
    CHECK(run.samples[1].summary.value().cells == 40);
    CHECK_FALSE(run.samples[1].summary.value().plots.has_value());
    CHECK(run.integration.failed());
    check_round_trip(run, io::json_text(stored));
}

TEST_CASE("scores of the input end in _before, and one that is not defined survives as null") {
    constexpr std::string_view stored = R"({"cells_scored": 60, "ari": 0.9, "nmi": 0.8, "purity": 0.7, "transfer": 0.6,
        "mixing": null, "ari_before": 0.4, "nmi_before": 0.3, "purity_before": 0.2, "transfer_before": 0.1,
        "mixing_before": 0.05, "cv_hvg_before": 0.25})";
    const auto evaluation = study::parse_summary<study::Evaluation>(stored).value();
    CHECK(evaluation.after.ari == 0.9);
    CHECK(evaluation.before.ari == 0.4);
    CHECK(std::isnan(evaluation.after.mixing));
    CHECK(evaluation.before.cv_hvg == 0.25);
    CHECK_FALSE(evaluation.after.cv_hvg.has_value());
    check_round_trip(evaluation, stored);
}

TEST_CASE("text that is not a summary of the wanted kind gives none") {
    for (const std::string_view text : {"", "[1]", "{}", R"({"command": 1})"}) {
        CHECK_FALSE(study::parse_summary<study::Record>(text).has_value());
    }
    CHECK_FALSE(study::parse_summary<study::SweepSummary>(stored_sweep.substr(0, 200)).has_value());
    CHECK_FALSE(study::parse_summary<study::IntegrationSummary>(stored_sweep).has_value());
    CHECK(study::parse_summary<study::Record>(stored_sweep).has_value());
}
