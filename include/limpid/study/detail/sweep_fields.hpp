#pragma once

// The fields of a cleaned sample: the columns of its cells and genes, and its arrays in uns.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/study/detail/swept_sample.hpp>

namespace limpid::study::detail {

/// The column of `value_of(library, i)` for each cell, where i is its place in its library. It is stored as a List.
template <class List, class ValueOf>
io::Column column_of(const char* name, const SweptSample& sample, const ValueOf& value_of) {
    List values;
    for (const CellOrigin& origin : sample.cells) {
        values.push_back(value_of(sample.libraries[origin.library], origin.cell));
    }
    return {.name = name, .values = std::move(values)};
}

/// A given label is one category, in however many libraries it occurs. `given` has those in the user's order.
inline io::Column celltype_column(const SweptSample& sample, const io::Strings& given) {
    io::Strings names = given;  // followed by those of every row of p_hat
    for (const SweptLibrary& library : sample.libraries) {
        for (const auto type : library.type_names) names.push_back(type_in_sample(library, type));
    }
    const io::Groups distinct = io::groups_of(io::categorical_of("", names));
    std::vector<std::uint32_t> labels;
    labels.reserve(sample.cells.size());
    for (const CellOrigin& origin : sample.cells) {
        const std::size_t type =
            sample.first_types[origin.library] + sample.libraries[origin.library].labels[origin.cell];
        labels.push_back(distinct.labels[given.size() + type]);
    }
    const io::Groups in_use = io::groups_of(io::categorical("", distinct.names, labels));
    return io::categorical("celltype", in_use.names, in_use.labels);
}

/// The row of p_hat, from 1.
inline io::Column fitted_type_column(const SweptSample& sample) {
    std::vector<std::int64_t> rows;
    rows.reserve(sample.cells.size());
    for (const CellOrigin& origin : sample.cells) {
        const sweep::CellFit& fit = sample.libraries[origin.library].results.fits[origin.cell];
        rows.push_back(sample.first_types[origin.library] + fit.type + 1);
    }
    return {.name = "z_hat", .values = std::move(rows)};
}

inline io::Column library_column(const SweptSample& sample) {
    io::Strings names;
    for (const SweptLibrary& library : sample.libraries) names.push_back(library.summary.name);
    std::vector<std::uint32_t> labels(sample.cells.size());
    std::ranges::transform(sample.cells, labels.begin(), &CellOrigin::library);
    return io::categorical("library", names, labels);
}

/// `caller` is who called all cells but those that limpid added.
inline io::Column caller_column(const SweptSample& sample, std::string_view caller) {
    return io::categorical_of("called_by", sample.cells.size(), [&](std::size_t row) {
        const CellOrigin& origin = sample.cells[row];
        const sweep::Calls& calls = sample.libraries[origin.library].results.calls;
        return std::ranges::binary_search(calls.added, calls.cells[origin.cell]) ? "limpid" : caller;
    });
}

inline std::vector<io::Column> cleaning_columns(const SweptSample& sample) {
    using Floats = std::vector<float>;
    const auto alpha = [](const Swept& swept, std::size_t i) { return swept.results.fits[i].alpha; };
    const auto contamination = [](const Swept& swept, std::size_t i) {
        return static_cast<float>(swept.results.fits[i].contamination(swept.results.mixture.beta));
    };
    const auto score = [](const Swept& swept, std::size_t i) { return swept.results.fits[i].doublet_score; };
    const auto is_doublet = [](const Swept& swept, std::size_t i) { return swept.results.fits[i].is_doublet(); };
    const auto total = [](const Swept& swept, std::size_t i) { return swept.results.totals[i]; };
    const auto no_counts = [](const Swept& swept, std::size_t i) { return swept.results.totals[i] == 0; };
    return {fitted_type_column(sample),
            column_of<Floats>("alpha_hat", sample, alpha),
            column_of<Floats>("contamination_fraction", sample, contamination),
            column_of<Floats>("doublet_score", sample, score),
            column_of<io::Flags>("is_doublet", sample, is_doublet),
            column_of<Floats>("total_counts", sample, total),
            column_of<io::Flags>("no_counts", sample, no_counts)};
}

inline std::string_view reason_for(quality::Verdict verdict) {
    switch (verdict) {
        case quality::Verdict::high_mito:
            return "high_mito";
        case quality::Verdict::few_counts:
            return "few_counts";
        case quality::Verdict::few_genes:
            return "few_genes";
        case quality::Verdict::pass:
            break;
    }
    return "";
}

inline std::vector<io::Column> quality_columns(const SweptSample& sample) {
    constexpr float percent = 100;
    const auto genes = [](const Swept& swept, std::size_t i) { return swept.quality.n_genes[i]; };
    const auto share = [](const Swept& swept, std::size_t i) { return percent * swept.quality.mitochondrial_share[i]; };
    const auto reason = [](const Swept& swept, std::size_t i) { return reason_for(swept.quality.verdicts[i]); };
    const auto passes = [&](const Swept& swept, std::size_t i) { return reason(swept, i).empty(); };
    return {column_of<std::vector<std::int64_t>>("n_genes", sample, genes),
            column_of<std::vector<float>>("pct_counts_mt", sample, share),
            column_of<io::Flags>("qc_pass", sample, passes), column_of<io::Strings>("qc_reason", sample, reason)};
}

/// The columns of obs.
inline std::vector<io::Column> cell_columns(const SweptSample& sample, const io::Strings& given_labels,
                                            std::string_view caller) {
    std::vector<io::Column> columns{celltype_column(sample, given_labels)};
    for (io::Column& column : cleaning_columns(sample)) columns.push_back(std::move(column));
    for (io::Column& column : quality_columns(sample)) columns.push_back(std::move(column));
    columns.push_back(caller_column(sample, caller));
    if (sample.split) columns.push_back(library_column(sample));
    return columns;
}

/// The fitted genes among all of a sample's features. The others get 0 in every profile.
struct FittedGenes {
    std::span<const std::uint32_t> places;
    std::size_t width;

    /// Adds a row of a value for each feature, from one for each fitted gene.
    template <class Values>
    void append(const Values& values, std::vector<float>& rows) const {
        const std::size_t start = rows.size();
        rows.resize(start + width);
        for (std::size_t j = 0; j < places.size(); ++j) rows[start + places[j]] = static_cast<float>(values[j]);
    }
};

/// The ambient or the bulk profile of a mixture.
using SharedProfile = std::vector<double> sweep::Mixture<float>::*;

/// The mean of the libraries' profiles, each weighted by its cells.
inline io::Column mean_profile(const char* name, const SweptSample& sample, SharedProfile profile,
                               const FittedGenes& genes) {
    std::vector<double> mean(genes.places.size());
    for (std::size_t g = 0; g < mean.size(); ++g) {
        const auto share = [&](const SweepResults& results) { return (results.mixture.*profile)[g]; };
        mean[g] = sample.mean(share, SweptSample::cells_in);
    }
    std::vector<float> wide;
    genes.append(mean, wide);
    return {.name = name, .values = std::move(wide)};
}

/// The columns of var.
inline std::vector<io::Column> gene_columns(const SweptSample& sample, const FittedGenes& genes) {
    return {mean_profile("ambient_hat", sample, &sweep::Mixture<float>::ambient, genes),
            mean_profile("bulk_hat", sample, &sweep::Mixture<float>::bulk, genes)};
}

/// Libraries x features.
inline io::Column each_profile(const char* name, const SweptSample& sample, SharedProfile profile,
                               const FittedGenes& genes) {
    std::vector<float> rows;
    for (const SweptLibrary& library : sample.libraries) genes.append(library.results.mixture.*profile, rows);
    return {.name = name, .values = std::move(rows), .row_shape = {genes.width}};
}

/// p_hat, types x features, and what each of several libraries has of its own.
inline std::vector<io::Column> arrays_of_uns(const SweptSample& sample, const FittedGenes& genes) {
    std::vector<float> profiles;
    profiles.reserve(sample.first_types.back() * genes.width);
    std::vector<double> betas;
    for (const SweptLibrary& library : sample.libraries) {
        const auto& mixture = library.results.mixture;
        for (std::size_t k = 0; k < mixture.n_types(); ++k) genes.append(view(mixture.profiles).row(k), profiles);
        betas.push_back(mixture.beta);
    }
    std::vector<io::Column> arrays;
    arrays.push_back({.name = "p_hat", .values = std::move(profiles), .row_shape = {genes.width}});
    if (!sample.split) return arrays;
    arrays.push_back(each_profile("ambient_hat_by_library", sample, &sweep::Mixture<float>::ambient, genes));
    arrays.push_back(each_profile("bulk_hat_by_library", sample, &sweep::Mixture<float>::bulk, genes));
    arrays.push_back({.name = "beta_hat_by_library", .values = std::move(betas)});
    return arrays;
}

}  // namespace limpid::study::detail
