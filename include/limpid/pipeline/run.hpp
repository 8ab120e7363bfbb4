#pragma once

// `limpid run`: a sample sheet to cleaned samples, an integrated file, tables and a report. Each result stores a
// fingerprint of what it was made from, and is made again only when that changes.

#include <cstddef>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include <limpid/core/detail/checksum.hpp>
#include <limpid/pipeline/apply_model.hpp>
#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/integration_view.hpp>
#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/pipeline/tables.hpp>
#include <limpid/report/report.hpp>

namespace limpid::pipeline {

struct RunJob {
    Path sheet = {}, folder = {};
    sweep::Options sweep = {};
    cardec::Options integration = {};
    std::vector<std::string> layers = {};
    /// Gets each sample's summary as it is finished, with "name", "reused" and, if it failed, "error".
    std::function<void(const Json&)> on_sample = {};
};

/// `all` is the whole job. A workflow manager may instead call `sweep` for each sample, `fit`, `place` for each sample,
/// and `gather`, each in a process of its own.
class Run {
public:
    Run(RunJob job, Settings settings = {})
        : job_(std::move(job)), settings_(std::move(settings)), sheet_(read_sheet(job_.sheet)) {
        cardec::check(job_.integration);
        check(OutputOptions{job_.layers}, integrated(), !job_.integration.embedding_only);
    }

    const Sheet& sheet() const { return sheet_; }
    Path cleaned(const Sample& sample) const { return job_.folder / "samples" / (sample.name + ".h5ad"); }
    Path integrated() const { return job_.folder / "integrated.h5ad"; }

    const Sample& sample_named(const std::string& name) const {
        const auto found = std::find_if(sheet_.samples.begin(), sheet_.samples.end(),
                                        [&](const Sample& sample) { return sample.name == name; });
        if (found == sheet_.samples.end()) throw io::FileError(job_.sheet, "it has no sample " + io::shown(name));
        return *found;
    }

    /// Returns what summary.json holds; its "failed" lists what went wrong.
    Json all() {
        check_outputs();
        report::Contents contents;
        Sheet sound{{}, sheet_.own_columns};
        for (const Sample& sample : sheet_.samples) {
            Json summary = attempt([&] { return sweep(sample); });
            summary["name"] = sample.name;
            if (job_.on_sample) job_.on_sample(summary);
            if (!summary.contains("error")) sound.samples.push_back(sample);
            contents.samples.push_back(std::move(summary));
        }
        contents.integration = attempt([&] {
            detail::require(!sound.samples.empty(), "no sample could be cleaned, so there is nothing to integrate");
            return integrate(sound, integrated(), false);
        });
        return conclude(sound, std::move(contents));
    }

    Json sweep(const Sample& sample) const {
        SweepJob job{.input = sample.path, .output = cleaned(sample), .cells = sample.cells, .options = job_.sweep};
        if (sample.expect_cells > 0) job.options.calling.expect_cells = sample.expect_cells;
        Json made_from{options_of(job), settings_.reading.layer, static_cast<int>(settings_.reading.rows)};
        for (const Path& file : files_behind(job)) {
            made_from.push_back({file.string(), std::filesystem::file_size(file),
                                 std::filesystem::last_write_time(file).time_since_epoch().count()});
        }
        job.fingerprint = fingerprint(made_from);
        return reuse_or_make(job.output, job.fingerprint, [&] { return sweep_file(job, settings_); });
    }

    Json fit() const { return integrate(sheet_, model_file(), true); }

    Json place(const Sample& sample) const {
        return apply_model(
            {model_file(), {{cleaned(sample), sample.name, sample.batch}}, placed(sample), "", {{"none"}}},
            of_cleaned());
    }

    Json gather() const {
        check_outputs();
        report::Contents contents;
        for (const Sample& sample : sheet_.samples)
            contents.samples.emplace_back(read_summary(cleaned(sample)))["name"] = sample.name;
        const io::ResultFile output(integrated());
        const Model model = read_model(model_file());
        Json summary = read_summary(model_file()), notes_again;
        summary["fingerprint"] = fingerprint({summary["fingerprint"], "gathered"});
        Study study = read_study(inputs_of(sheet_), "", of_cleaned(), notes_again);
        const auto read = [&](const Path& file) {
            return io::read(file, {.layer = "X", .any_values = true, .most_held = 0});
        };
        const std::size_t n = study.data.obs.size();
        Embedded embedded = embedded_room(model, n);
        std::uint32_t next = 0;
        for (const Sample& sample : sheet_.samples) {
            Embedded part = io::naming(placed(sample), [&] { return read_embedded(read(placed(sample)), model); });
            std::vector<std::uint32_t> rows(part.size_factors.size());
            for (auto& row : rows) row = next++;
            detail::require(next <= n, "the samples have changed since they were placed; run the workflow again");
            cardec::assign_clusters(model, part);
            detail::place_rows(part, rows, embedded);
        }
        detail::require(next == n && study.data.var.size() == model.n_genes(),
                        "the samples have changed since they were placed; run the workflow again");
        const auto rows = std::get<std::vector<std::int64_t>>(read(model_file()).obs.at("study_row").values);
        detail::require(rows.back() < static_cast<std::int64_t>(n),
                        "the samples have changed since the fit; run the workflow again");
        write_embedded(output, study, model, embedded, {rows.begin(), rows.end()}, {job_.layers, true}, settings_,
                       summary);
        contents.integration = std::move(summary);
        return conclude(sheet_, std::move(contents));
    }

private:
    Path model_file() const { return job_.folder / "model.h5ad"; }
    Path placed(const Sample& sample) const { return job_.folder / "placed" / (sample.name + ".h5ad"); }

    Settings of_cleaned() const {
        Settings settings = settings_;
        settings.reading.layer.clear();
        return settings;
    }

    std::vector<Path> last_outputs() const {
        std::vector<Path> files{job_.folder / "report.html", job_.folder / "summary.json"};
        for (const char* name : table_names) files.push_back(job_.folder / name);
        return files;
    }

    /// No output may be any sample's input, and all must be writable.
    void check_outputs() const {
        std::vector<Path> inputs{job_.sheet}, outputs = last_outputs();
        outputs.push_back(integrated());
        for (const Sample& sample : sheet_.samples) {
            outputs.push_back(cleaned(sample));
            for (const Path& input : {sample.path, sample.cells}) {
                if (std::filesystem::is_regular_file(input)) inputs.push_back(input);
            }
        }
        for (const Path& output : outputs)
            io::Output(output,
                       std::filesystem::exists(output) ? inputs : std::vector<Path>());  // NOLINT(*-unused-raii)
    }

    /// A failure becomes a summary, unless it would fail every other step too.
    template <class Step>
    static Json attempt(const Step& step) {
        try {
            return step();
        } catch (const Cancelled&) {
            throw;
        } catch (const io::WriteError&) {
            throw;
        } catch (const std::exception& error) {
            return {{"error", error.what()}};
        }
    }

    std::string fingerprint(const Json& made_from) const {
        const std::string text = io::json_text({made_from, version, settings_.seed, settings_.feature_type});
        return concat(std::hex, detail::checksum({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}));
    }

    template <class Make>
    static Json reuse_or_make(const Path& result, const std::string& wanted, const Make& make) {
        Json summary = attempt([&] { return read_summary(result); });
        const bool reused = summary.value("fingerprint", "") == wanted;
        if (!reused) summary = make();
        summary["reused"] = reused;
        return summary;
    }

    std::vector<Input> inputs_of(const Sheet& sheet) const {
        std::vector<Input> inputs;
        for (const Sample& sample : sheet.samples) {
            Input& input =
                inputs.emplace_back(Input{cleaned(sample), sample.name, sample.batch, {{"sample", sample.name}}});
            for (std::size_t c = 0; c < sheet.own_columns.size(); ++c)
                input.columns.emplace_back(sheet.own_columns[c], sample.own[c]);
        }
        return inputs;
    }

    Json integrate(const Sheet& sheet, const Path& output, bool sketch_only) const {
        IntegrateJob job{inputs_of(sheet),
                         output,
                         "",
                         job_.integration,
                         sketch_only ? OutputOptions{{"none"}} : OutputOptions{job_.layers, true},
                         sketch_only};
        Json made_from{options_of(job)};
        for (const Input& input : job.inputs)
            made_from.push_back({read_summary(input.path)["fingerprint"], input.batch, input.columns});
        job.fingerprint = fingerprint(made_from);
        if (const auto confounded = confounded_columns(sheet); !confounded.empty()) {
            job.warnings = {{"confounded", concat("Each batch has a single value of ", io::listed(confounded),
                                                  ", so correction removes that difference too. Do not look for it "
                                                  "in the embedding or the denoised counts: test it on "
                                                  "pseudobulk_counts.csv, which is not corrected.")}};
        }
        return reuse_or_make(output, job.fingerprint, [&] { return integrate_files(job, of_cleaned()); });
    }

    /// summary.json is written last, so its fingerprint vouches for the tables and the report.
    Json conclude(const Sheet& sound, report::Contents contents) const {
        Json summary{{"version", version},
                     {"seed", settings_.seed},
                     {"samples", contents.samples},
                     {"integration", contents.integration},
                     {"failed", Json::array()}};
        Json made_from{contents.integration.value("fingerprint", ""), contents.integration.value("error", "")};
        for (Json& sample : summary["samples"]) {
            sample.erase("plots");
            made_from.push_back({sample["name"], sample.value("fingerprint", ""), sample.value("error", "")});
            if (sample.contains("error")) summary["failed"].push_back(sample["name"]);
        }
        summary["integration"].erase("plots");
        summary["fingerprint"] = fingerprint(made_from);
        const auto outputs = last_outputs();
        const Json earlier = Json::parse(std::ifstream(outputs[1]), nullptr, false);
        const bool current =
            earlier.is_object() && earlier.value("fingerprint", Json()) == summary["fingerprint"] &&
            std::all_of(outputs.begin(), outputs.end(), [](const Path& file) { return std::filesystem::exists(file); });
        if (!current) {
            std::filesystem::remove(outputs[1]);
            if (!contents.integration.contains("error")) {
                std::vector<Path> files;
                for (const Sample& sample : sound.samples) files.push_back(cleaned(sample));
                write_tables(integrated(), sound, files, job_.folder, settings_);
                auto columns = sound.own_columns;
                columns.insert(columns.begin(), "sample");
                contents.view = view_of_integration(integrated(), columns, settings_);
            }
            io::write_text(io::Output(outputs[0]), report::render(contents));
        }
        io::write_text(io::Output(outputs[1]), io::json_text(summary, 2) + '\n');
        return summary;
    }

    RunJob job_;
    Settings settings_;
    Sheet sheet_;
};

}  // namespace limpid::pipeline
