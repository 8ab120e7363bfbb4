#pragma once

// `limpid integrate`: batches from files to a file.

#include <string>
#include <vector>

#include <limpid/cardec/fit.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/pipeline/embedded_result.hpp>

namespace limpid::pipeline {

struct IntegrateJob {
    std::vector<Input> inputs = {};
    Path output = {};
    std::string batch = {};  ///< a column of obs
    cardec::Options options = {};
    OutputOptions writing = {};
    bool sketch_only = false;            ///< write only the cells trained on, for `apply` to place the rest
    std::string fingerprint = {};        ///< stored as it is, for `run` to know the result by
    std::vector<Warning> warnings = {};  ///< the caller's own, to be stored with the others
};

inline Json options_of(const IntegrateJob& job) {
    Json options = fields_of(job.options);
    std::string layers;
    for (const auto& layer : job.writing.layers) layers += (layers.empty() ? "" : ",") + layer;
    options.update({{"batch", job.batch},
                    {"embedding-only", job.options.embedding_only},
                    {"layers", layers},
                    {"umap", job.writing.umap},
                    {"sketch-only", job.sketch_only}});
    return options;
}

namespace detail {

inline void summarise_fit(Json& summary, const cardec::Fitted<float>& fitted, const Study& study) {
    const std::size_t n = study.data.obs.size(),
                      doublets = std::count(study.design.held_out.begin(), study.design.held_out.end(), 1);
    summary["trained_on"] = fitted.trained_on.size();
    std::size_t recoveries = 0;
    for (const auto& [stage, curve] : fitted.curves) {
        summary["plots"]["curves"][stage] = {{"training", curve.training}, {"validation", curve.validation}};
        recoveries += curve.recoveries;
    }
    if (const std::size_t shallow = fitted.too_shallow - std::min(doublets, fitted.too_shallow); shallow > n / 20) {
        add_warnings(
            summary,
            {{"shallow_cells",
              concat(shallow, " of ", n,
                     " cells have too few genes to train on. They are embedded all the same, with trained_on false. "
                     "If they are empty droplets, run `limpid sweep` first.")}});
    }
    if (recoveries > 0)
        add_warnings(
            summary,
            {{"training_recovered",
              "Training diverged and went on at a lower rate. Look at the training curves, or lower the rates."}});
    if (!fitted.model.partial.empty()) {
        summary["notes"].push_back(concat(fitted.model.partial.size(),
                                          " modelled genes are missing from some inputs. They take no part in the "
                                          "embedding, and their zeros in X there are not measurements."));
    }
    warn_of_batches_apart(summary, take(study.batches, fitted.batches_apart));
}

}  // namespace detail

/// Returns the summary that is also stored in the result.
inline Json integrate_files(const IntegrateJob& job, const Settings& settings = {}) {
    check(job.writing, job.output, !job.options.embedding_only);
    cardec::check(job.options);
    const io::ResultFile output(job.output, files_behind(paths_of(job.inputs), false));
    Json summary = begin_summary("integrate", settings, options_of(job));
    summary["fingerprint"] = job.fingerprint;
    add_warnings(summary, job.warnings);
    Study study = read_study(job.inputs, job.batch, settings, summary);
    cardec::Options options = job.options;
    options.seed = settings.seed, options.progress = settings.progress,
    options.memory = settings.reading.memory - study.data.bytes_held;
    const Path subject =
        job.inputs.size() == 1 ? study.data.source : Path(concat(job.inputs[0].path.string(), " and the other inputs"));
    cardec::Fitted<float> fitted =
        io::naming(subject, [&] { return cardec::Fit<float>(study.data.counts, study.design, options).finish(); });
    detail::summarise_fit(summary, fitted, study);

    Model& model = fitted.model;
    const io::Strings ids = study.data.gene_ids();
    for (std::size_t g = 0; g < ids.size(); ++g)
        model.gene_ids.emplace_back(ids[g]), model.gene_symbols.emplace_back(study.data.var.index[g]);
    for (std::size_t b = 0; b < study.batches.size(); ++b) model.batch_names.emplace_back(study.batches[b]);
    if (job.sketch_only) {
        io::keep_cells(study.data, fitted.trained_on);
        put(study.data.obs,
            {"study_row", std::vector<std::int64_t>(fitted.trained_on.begin(), fitted.trained_on.end())}, summary);
        study.design.batch = detail::take(study.design.batch, fitted.trained_on);
        std::iota(fitted.trained_on.begin(), fitted.trained_on.end(), 0U);
    }
    const Embedded embedded = cardec::embed(model, study.data.counts, study.design.batch, {}, settings.progress);
    write_embedded(output, study, model, embedded, fitted.trained_on, job.writing, settings, summary);
    return summary;
}

}  // namespace limpid::pipeline
