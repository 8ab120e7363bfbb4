#pragma once

// limpid.integrate, limpid.apply and limpid.decode

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <limpid/pipeline/results.hpp>
#include <limpid/study/apply.hpp>
#include <limpid/study/decode.hpp>
#include <limpid/study/integrate.hpp>

#include "job.hpp"

namespace python {

/// Reads the keywords that `integrate` and `apply` share. Returns the name of one batch for all inputs, if any.
template <class Request>
std::string read_design(const Job& job, Request& request) {
    const Keywords& keywords = job.keywords();
    request.provenance = pipeline::provenance_of(job.settings());
    keywords.read("batch", request.more_batches);
    keywords.read("condition", request.condition);
    keywords.read("layers", request.output.layers);
    keywords.read("umap", request.output.umap);
    request.output.lazy_arrays = true;
    std::string batch_name;
    keywords.read("batch_name", batch_name);
    expect(batch_name.empty() || request.more_batches.empty(), "--batch-name excludes --batch");
    return batch_name;
}

/// The program writes layers a block at a time, but here they must fit in memory whole.
inline void require_room_for(const std::vector<std::string>& layers, double cells, double genes) {
    const auto n_layers = static_cast<double>(layers.size() - std::ranges::count(layers, "none"));
    const double bytes = sizeof(float) * n_layers * cells * genes;
    expect(bytes <= limpid::usable_memory(),
           "the layers would take {} of memory, and there is {}; get chosen genes with `limpid decode`",
           limpid::detail::size_text(bytes), limpid::detail::size_text(limpid::usable_memory()));
}

template <class Request>
std::vector<study::Input> read_inputs(const Job& job, const std::vector<Input>& inputs, const std::string& batch_name,
                                      Request& request) {
    std::vector<study::Input> read;
    limpid::MatrixSize size;
    for (const Input& input : inputs) {
        io::Dataset data = job.read_cells(input);
        pipeline::note_source(data, request.provenance);
        io::naming(input.source, [&] { study::DesignColumns::of(request).check(data.obs); });
        size.barcodes += io::shape_of(data).barcodes;
        size.genes = std::max(size.genes, io::shape_of(data).genes);
        read.push_back({.data = std::move(data), .name = input.name, .batch = batch_name, .origin = input.source});
    }
    require_room_for(request.output.layers, size.barcodes, size.genes);
    return read;
}

inline study::Model model_of(const Job& job, const Input& fitted) {
    return io::naming(fitted.source, [&] { return pipeline::model_in(job.store(), fitted.root); });
}

/// The counts of the `fitted` result are not looked at, so they may have been normalised.
inline study::Reference reference_of(const Job& job, const Input& fitted, const study::Model& model,
                                     const std::string& transfer) {
    io::Dataset cells;
    study::ReferenceRequest request{.transfer = transfer};
    for (const std::string name : {"X_cardec", "X_umap", "X_umap_input"}) {
        if (!fitted.root["obsm"].has(name)) continue;
        if (auto array = Store::column(fitted.root["obsm"][name], name, "")) cells.obsm.put(std::move(*array));
    }
    if (!transfer.empty()) {
        cells.obs = Store::table(fitted.root, fitted.root["obs"]);
        const std::string colours = fmt::format("uns/{}_colors", transfer);
        if (fitted.root.has(colours)) request.colours = Store::strings(fitted.root[colours]);
    }
    const study::Settings settings = pipeline::job_settings(job.settings());
    return io::naming(fitted.source, [&] { return study::reference_of(cells, model, request, settings); });
}

inline Made integrate(Job& job, nb::handle adatas) {
    using limpid::cardec::Options;
    const std::vector<Input> inputs = job.add_inputs(adatas);
    study::IntegrateRequest request;
    request.options = job.keywords().tuned(job.keywords().asks_for_published() ? Options::published() : Options());
    job.keywords().read("embedding_only", request.options.embedding_only);
    const std::string batch_name = read_design(job, request);
    study::check(request);
    return job.run([&] {
        std::vector<study::Input> read = read_inputs(job, inputs, batch_name, request);
        return job.finish(study::integrate(std::move(read), request, pipeline::job_settings(job.settings())));
    });
}

inline Made apply(Job& job, nb::handle result, nb::handle adatas) {
    const Input fitted = job.add_input(result);
    const std::vector<Input> inputs = job.add_inputs(adatas);
    study::ApplyRequest request;
    const std::string batch_name = read_design(job, request);
    std::string transfer;
    job.keywords().read("transfer", transfer);
    request.provenance.options["fitted"] = fitted.source.string();
    if (!transfer.empty()) request.provenance.options["transfer"] = transfer;
    return job.run([&] {
        study::Model model = model_of(job, fitted);
        study::check(request.output, model.can_decode());
        const study::Reference reference = reference_of(job, fitted, model, transfer);
        std::vector<study::Input> read = read_inputs(job, inputs, batch_name, request);
        const study::Settings settings = pipeline::job_settings(job.settings());
        return job.finish(study::apply(std::move(model), std::move(read), request, settings, reference));
    });
}

inline Made decode(Job& job, nb::handle result) {
    const Input fitted = job.add_input(result);
    study::DecodeRequest request{.layers = {}, .provenance = pipeline::provenance_of(job.settings())};
    job.keywords().read("genes", request.genes);
    job.keywords().read("layers", request.layers);
    request.provenance.options["fitted"] = fitted.source.string();
    study::check(request);
    const auto decode_genes = [&] {
        study::Model model = model_of(job, fitted);
        io::Dataset cells = pipeline::with_fitted_counts(job.matrices_of(fitted));
        require_room_for(request.layers, io::shape_of(cells).barcodes, static_cast<double>(request.genes.size()));
        const study::Settings settings = pipeline::job_settings(job.settings());
        return job.finish(study::decode(std::move(cells), std::move(model), request, settings));
    };
    return job.run([&] { return io::naming(fitted.source, decode_genes); });
}

}  // namespace python
