#pragma once

// The arrays of obsm that come of an embedding. Together they are several times its size, so they are lazy: one copy of
// the embedding is held, and of a very large one only the main part.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/embed.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/model.hpp>

namespace limpid::study::detail {

/// How many of `all` the columns of an embedding to hold, where those past the `main` ones can be worked out again.
inline std::size_t columns_to_hold(std::size_t cells, std::size_t main, std::size_t all) {
    constexpr std::size_t most_values = 1 << 27;  // half a gigabyte; past it, a second pass over the counts is worth it
    return cells * all <= most_values ? all : main;
}

/// The study's cells through the model, each time that they are asked for.
inline io::LazyArray embedded_again(const std::shared_ptr<const Model>& model, const Study& study) {
    struct Pass {
        std::shared_ptr<const Model> model;
        cardec::Design design;
        cardec::Embedder<float> embedder;

        Pass(std::shared_ptr<const Model> fitted, const Study& study)
            : model(std::move(fitted)),
              design{.batch = batches_in_model(study.batches, study.design.batch, *model),
                     .panel = study.design.measured.size() > 1 ? study.design.panel : std::vector<std::uint32_t>(),
                     .measured = study.design.measured},
              embedder(*model, study.measured_counts(), design) {}
    };
    const auto pass = std::make_shared<const Pass>(model, study);
    return {model->network.embedding_width(),
            [pass](std::size_t first, View<float> out) { pass->embedder.fill(first, out); }};
}

struct EmbeddingArrays {
    std::shared_ptr<const Matrix<float>> held;
    io::LazyArray main;
    io::LazyArray whole;
    io::LazyArray memberships;

    /// `embedding` is that of the study's cells, or its main part.
    EmbeddingArrays(Matrix<float> embedding, const std::shared_ptr<const Model>& model, const Study& study)
        : held(std::make_shared<const Matrix<float>>(std::move(embedding))),
          main(io::LazyArray::of(held, model->dimensions())) {
        const std::size_t width = model->network.embedding_width();
        whole = n_cols(*held) == width ? io::LazyArray::of(held, width) : embedded_again(model, study);
        const auto fill_memberships = [model, points = main](std::size_t first, View<float> out) {
            const cardec::Autoencoder<float>& network = model->network;
            network.clustering.forward(network.parameters, points.rows(first, first + out.rows), out);
        };
        memberships = {model->network.clustering.clusters(), fill_memberships};
    }

    /// The main part, on which cells are clustered and mapped.
    View<const float> points() const { return view(*held).col_range(0, main.width); }
};

/// A lazy array of so many rows, in memory.
inline io::Column column_of(const std::string& name, const io::LazyArray& array, std::size_t rows) {
    std::vector<float> values(rows * array.width);
    const View<float> all(values.data(), rows, array.width);
    for_blocks(rows, io::rows_per_dense_block(array.width),
               [&](std::size_t first, std::size_t last) { array.fill(first, all.row_range(first, last)); });
    return {.name = name, .values = std::move(values), .row_shape = {array.width}};
}

}  // namespace limpid::study::detail
