#pragma once

// What `apply` takes from the cells of a fitted result, beside its model: their map and their names. The result may
// have been filtered, sorted and annotated since its fit, so only its obs and obsm are relied on.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/row_order.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/batches.hpp>
#include <limpid/study/detail/earlier_fields.hpp>
#include <limpid/study/detail/reference_labels.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/model.hpp>
#include <limpid/transfer/label_transfer.hpp>

namespace limpid::study {

/// What to take from a fitted result, beside its map.
struct ReferenceRequest {
    std::string transfer = {};  ///< the column of obs that new cells are named from; empty for none
    io::Strings colours = {};   ///< of that column's categories, as scanpy keeps them in uns['COLUMN_colors']
};

/// Cells with their places on a map.
struct ReferenceMap {
    Matrix<float> points;
    Matrix<float> layout;
};

/// Names, and how to give them.
struct ReferenceNames {
    io::Column categories;  ///< without rows, under the name of the reference's column
    io::Strings colours;    ///< one for each category, or none
    LabelTransfer<float> transfer;
};

/// It holds samples of the cells, so it is small whatever their number.
struct Reference {
    std::size_t cells = 0;  ///< of the result
    std::optional<ReferenceMap> map = {};
    std::optional<ReferenceNames> names = {};
    std::vector<std::string> notes = {};
};

/// Of a reference's map. They show a type of one cell in ten thousand, and more would only slow the search.
inline constexpr std::size_t most_cells_of_map = 100'000;

/// For `reference_of` a result of so many cells, beside its annotations.
inline double bytes_to_learn_reference(std::size_t cells, const Model& model) {
    constexpr double per_cell = 100;     // its labels, as text if they are many, and its place in the samples' order
    constexpr double per_sampled = 8;    // copies of its embedding, in the samples and in each trial
    constexpr double of_trials = 1.2e7;  // see trials_of
    const auto embedding = static_cast<double>(sizeof(float) * model.dimensions());
    const auto sampled = static_cast<double>(std::min(cells, most_cells_to_learn_names));
    return (per_cell + embedding) * static_cast<double>(cells) + per_sampled * embedding * sampled + of_trials;
}

/// To hold the Reference of a result of so many cells, and to give its names and places to `new_cells`.
inline double bytes_to_follow_reference(std::size_t cells, double new_cells, const Model& model) {
    constexpr double per_sampled = 5;     // copies of its embedding: in the two samples, and for the searches
    constexpr double per_new_cell = 150;  // its neighbours and its columns
    if (cells == 0) return 0;
    const auto embedding = static_cast<double>(sizeof(float) * model.dimensions());
    const auto sampled = static_cast<double>(std::min(cells, std::max(most_cells_of_map, most_cells_to_learn_names)));
    return per_sampled * embedding * sampled + (per_new_cell + embedding) * new_cells;
}

namespace detail {

/// Cells that were merged into a result have NaN for what they lacked.
inline bool has_place(View<const float> points, std::size_t cell) {
    return std::ranges::all_of(points.row(cell), [](float x) { return std::isfinite(x); });
}

/// A map of more than two dimensions is taken by its first two, as scanpy draws it.
inline std::optional<ReferenceMap> map_of(const io::Column& umap, View<const float> points, std::uint64_t seed) {
    if (umap.width() < 2) return std::nullopt;
    const Matrix<float> whole = io::matrix_of(umap);
    const View<const float> layout = view(whole).col_range(0, 2);
    const auto is_mapped = [&](std::uint32_t cell) { return has_place(points, cell) && has_place(layout, cell); };
    auto cells = shuffled_by_values<float>(points, indices_where(points.rows, is_mapped), seed);
    if (cells.empty()) return std::nullopt;
    cells.resize(std::min(cells.size(), most_cells_of_map));
    return ReferenceMap{take_rows<float>(points, cells), take_rows<float>(layout, cells)};
}

inline ReferenceNames names_of(const io::Table& obs, View<const float> points, const ReferenceRequest& request,
                               std::uint64_t seed) {
    io::Flags left_out = unfit_cells(obs);
    for (std::size_t cell = 0; cell < points.rows; ++cell) {
        if (!has_place(points, cell)) left_out[cell] = 1;
    }
    ReferenceLabels labels = reference_labels(obs, request.transfer, left_out, request.colours);
    const io::Column* batch = whole_batch_column(obs);
    const io::Groups batches = batch != nullptr ? io::groups_of(*batch) : io::Groups();
    return {.categories = std::move(labels.categories),
            .colours = std::move(labels.colours),
            .transfer = LabelTransfer<float>(points, labels.of_cells, {.batches = batches.labels, .seed = seed})};
}

}  // namespace detail

/// `fitted` is a result of `integrate` or `apply` with that model. Only its obsm['X_cardec'], obsm['X_umap'] and
/// obsm['X_umap_input'] are read, and its obs if there is a column to transfer.
template <class = void>
Reference reference_of(const io::Dataset& fitted, const Model& model, const ReferenceRequest& request = {},
                       const Settings& settings = {}) {
    const io::Column* umap = fitted.obsm.find("X_umap");
    if (umap == nullptr && request.transfer.empty()) return {};
    const io::Column* embedding = fitted.obsm.find("X_cardec");
    if (embedding == nullptr || embedding->width() != model.dimensions()) {
        detail::expect(request.transfer.empty(),
                       "it lacks the obsm['X_cardec'] of its fit, by which new cells are named; place its cells again "
                       "with `limpid apply`, and give that result");
        return {.notes = {"The reference lacks the obsm['X_cardec'] of its fit, so no cell was placed on its map."}};
    }
    Reference reference{.cells = embedding->size()};
    const Budget budget{settings.memory, fitted.bytes_held + io::bytes_of_annotations(fitted)};
    budget.require(bytes_to_learn_reference(reference.cells, model), "learning from the reference");
    detail::notify(settings.progress, {"learning from the reference"});
    const Matrix<float> points = io::matrix_of(*embedding);
    if (!request.transfer.empty()) reference.names = detail::names_of(fitted.obs, points, request, settings.seed);
    if (detail::has_map_of_input(fitted.obsm)) {
        reference.notes.emplace_back(
            "The reference's obsm['X_umap'] came with its input and is not of its embedding, so no cell was placed on "
            "it. Fit with --umap or, to use that map all the same, delete its copy obsm['X_umap_input'].");
    } else if (umap != nullptr) {
        reference.map = detail::map_of(*umap, points, settings.seed);
    }
    return reference;
}

}  // namespace limpid::study
