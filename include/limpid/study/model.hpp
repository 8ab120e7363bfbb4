#pragma once

// The model of an integration as the jobs hold it, and the cells that it has embedded.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/match_genes.hpp>
#include <limpid/study/detail/annotations.hpp>

namespace limpid::study {

/// A result stores it in uns['limpid']['model'], as the bytes that cardec::load takes.
using Model = cardec::Model<float>;

/// Each cell's embedding, cluster and size factor.
using Embedded = cardec::Embedded<float>;

/// Room for `n` cells that are yet to be placed, without their memberships.
inline Embedded room_for_cells(const Model& model, std::size_t n) {
    return {.embedding = uninitialised<float>(n, model.network.embedding_width()),
            .clusters = std::vector<std::uint32_t>(n),
            .size_factors = std::vector<double>(n)};
}

/// Copies cell i of `part` to `rows[i]` of `whole`.
inline void place_rows(const Embedded& part, std::span<const std::uint32_t> rows, Embedded& whole) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        std::ranges::copy(view(part.embedding).row(i), view(whole.embedding)[rows[i]]);
        whole.clusters[rows[i]] = part.clusters[i];
        whole.size_factors[rows[i]] = part.size_factors[i];
    }
}

/// The embedding and the size factors that a result holds, without memberships or clusters.
inline Embedded stored_embedding(const io::Dataset& result, const Model& model) {
    const io::Column* embedding = result.obsm.find(model.network.n_branches() > 1 ? "X_cardec_lvg" : "X_cardec");
    const io::Column* factors = result.obs.find("size_factor");
    detail::expect(embedding != nullptr && factors != nullptr && embedding->width() == model.network.embedding_width(),
                   "it lacks the embedding or obs['size_factor']; place its cells again with `limpid apply`");
    Embedded embedded{.embedding = io::matrix_of(*embedding)};
    for (std::size_t i = 0; i < result.obs.size(); ++i) {
        detail::expect(!factors->codes && factors->number(i) > 0,
                       "obs['size_factor'] has been changed; place its cells again with `limpid apply`");
        embedded.size_factors.push_back(factors->number(i));
    }
    return embedded;
}

namespace detail {

/// The place of a name among the model's, or no_label.
inline std::uint32_t number_among(const std::vector<std::string>& names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? no_label : static_cast<std::uint32_t>(found - names.begin());
}

inline io::GeneNames gene_names(const Model& model) {
    return {.ids = as_strings(model.gene_ids), .symbols = as_strings(model.gene_symbols)};
}

/// Gives the model's genes the names that they have in `data`, by which they are found in other data later.
inline void name_genes(Model& model, const io::Dataset& data) {
    const io::GeneNames names = io::gene_names(data);
    model.gene_ids = as_vector(names.ids);
    model.gene_symbols = as_vector(names.symbols);
}

/// The model's number for each cell's batch, which it knows by name; no_label for one that it does not know.
inline std::vector<std::uint32_t> batches_in_model(const io::Strings& names, std::span<const std::uint32_t> labels,
                                                   const Model& model) {
    std::vector<std::uint32_t> numbers;
    for (const auto name : names) numbers.push_back(number_among(model.batch_names, name));
    std::vector<std::uint32_t> of_cells;
    for (const auto label : labels) of_cells.push_back(label == no_label ? no_label : numbers[label]);
    return of_cells;
}

/// `n` flags, set at the chosen places.
inline io::Flags flags_at(std::span<const std::uint32_t> chosen, std::size_t n) {
    io::Flags flags(n);
    for (const auto i : chosen) flags[i] = 1;
    return flags;
}

/// The variable genes' part of the embedding, on which cells are clustered and mapped.
inline View<const float> main_embedding(const Embedded& embedded, const Model& model) {
    return view(embedded.embedding).col_range(0, model.dimensions());
}

}  // namespace detail
}  // namespace limpid::study
