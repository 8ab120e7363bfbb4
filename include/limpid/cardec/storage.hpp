#pragma once

// A model as bytes: a signature, the format version, the scalar's width, the fields in the order of `archive`, and a
// checksum. Numbers are little-endian, and every list starts with its length.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/checksum.hpp>

namespace limpid::cardec {

inline constexpr std::uint64_t model_format = 1;

namespace detail {

static_assert(std::endian::native == std::endian::little);
inline constexpr std::uint64_t model_signature = 0x6d'64'69'70'6d'69'6c'89;  // \x89limpidm
inline constexpr const char* damaged_model = "the stored model is damaged; fit it again";

struct ModelWriter {
    std::vector<std::uint8_t> bytes;

    template <class Number>
    void raw(const Number* first, std::size_t n) {
        const auto* start = reinterpret_cast<const std::uint8_t*>(first);
        bytes.insert(bytes.end(), start, start + n * sizeof(Number));
    }
    void size(std::uint64_t value) { raw(&value, 1); }
    void real(double value) { raw(&value, 1); }
    template <class List>
    void list(const List& values) {
        size(values.size()), raw(values.data(), values.size());
    }
    template <class T>
    void matrix(const Matrix<T>& values) {
        size(n_rows(values)), size(n_cols(values)), raw(values.data(), values.size());
    }
    void names(const std::vector<std::string>& strings) {
        size(strings.size());
        for (const auto& text : strings) list(text);
    }
};

struct ModelReader {
    std::span<const std::uint8_t> left;
    std::size_t scalar_width = 8;

    template <class Number>
    void raw(Number* first, std::size_t n) {
        const bool other_width = std::is_floating_point_v<Number> && scalar_width != sizeof(Number);
        using Other = std::conditional_t<sizeof(Number) == 4, double, float>;
        const std::size_t width = other_width ? sizeof(Other) : sizeof(Number);
        require(n <= left.size() / width, damaged_model);
        if (!other_width && n > 0) std::memcpy(first, left.data(), n * width);
        for (std::size_t i = 0; other_width && i < n; ++i) {
            Other value;
            std::memcpy(&value, &left[i * width], sizeof value);
            first[i] = static_cast<Number>(value);
        }
        left = left.subspan(n * width);
    }
    std::uint64_t word() {
        std::uint64_t value = 0;
        raw(&value, 1);
        return value;
    }
    /// No size can pass the bytes that are left, so nothing large is allocated for a false one.
    std::size_t length() {
        const std::uint64_t value = word();
        require(value <= left.size() && value < UINT32_MAX, damaged_model);
        return value;
    }
    template <class Size>
    void size(Size& value) {
        value = static_cast<Size>(word());
    }
    void real(double& value) { value = std::bit_cast<double>(word()); }
    template <class List>
    void list(List& values) {
        values.resize(length()), raw(values.data(), values.size());
    }
    template <class T>
    void matrix(Matrix<T>& values) {
        const std::size_t rows = length(), cols = length();
        require(rows * cols <= left.size(), damaged_model);
        values = uninitialised<T>(rows, cols);
        raw(values.data(), values.size());
    }
    void names(std::vector<std::string>& strings) {
        strings.resize(length());
        for (auto& text : strings) list(text);
    }
};

/// What the networks' layers are laid out from.
struct StoredShapes {
    std::size_t clusters = 0, count_units = 0, cell_dispersions = 0;
};

template <class Archive, class AnyModel, class Shapes>
void archive(Archive& a, AnyModel& m, Shapes& shapes) {
    a.list(m.gene_shares), a.real(m.median_total), a.list(m.partial);
    a.size(m.scaled_within_batches), a.real(m.clip), a.real(m.ridge), a.real(m.radius), a.matrix(m.axes);
    a.matrix(m.finder.states.centres), a.matrix(m.finder.states.log_bonuses), a.real(m.finder.states.softness);
    a.list(m.finder.weights), a.matrix(m.finder.offsets), a.matrix(m.finder.shifts);
    a.matrix(m.offsets), a.matrix(m.state_means), a.list(m.centre);
    a.size(m.network.shape.dimensions), a.size(shapes.clusters), a.size(shapes.count_units),
        a.size(shapes.cell_dispersions);
    a.list(m.network.parameters.values);
    for (const std::size_t b : {hvg, lvg}) {
        a.list(m.genes[b]), a.matrix(m.scaling[b].factor), a.matrix(m.scaling[b].ceiling),
            a.matrix(m.scaling[b].centre);
        a.size(m.network.shape.encoder_hidden[b]), a.size(m.network.shape.decoder_hidden[b]),
            a.list(m.count_models[b].parameters.values);
    }
    a.names(m.gene_ids), a.names(m.gene_symbols), a.names(m.batch_names);
}

/// Lays the layers out over the weights that were read, and checks that every shape agrees.
template <class T>
void rebuild(Model<T>& m, const StoredShapes& shapes) {
    AutoencoderShape shape = m.network.shape;
    shape.genes = {m.genes[hvg].size(), m.genes[lvg].size()};
    const std::size_t dims = shape.dimensions, branches = shape.genes[lvg] > 0 ? 2 : 1, batches = m.n_batches(),
                      states = m.finder.states.size();
    const auto shaped = [](const Matrix<T>& matrix, std::size_t rows, std::size_t cols) {
        return n_rows(matrix) == rows && n_cols(matrix) == cols;
    };
    const auto adopt = [](nn::Parameters<T>& laid_out, Buffer<T>& weights) {
        require(laid_out.values.size() == weights.size(), damaged_model);
        laid_out.values = std::move(weights);
    };
    require(dims >= 1 && dims <= 256 && shapes.clusters >= 1 && shapes.clusters <= 100'000 &&
                shapes.count_units <= 4096 && shape.genes[hvg] > 0 && batches > 0 && states > 0,
            damaged_model);
    for (std::size_t b = 0; b < branches; ++b) {
        for (const std::size_t units : {shape.encoder_hidden[b], shape.decoder_hidden[b]}) {
            require(units >= 1 && units <= 4096 && units * shape.genes[b] <= m.network.parameters.values.size(),
                    damaged_model);
        }
        for (const auto g : m.genes[b]) require(g < m.n_genes(), damaged_model);
        for (const Matrix<T>* part : {&m.scaling[b].factor, &m.scaling[b].ceiling, &m.scaling[b].centre}) {
            require(shaped(*part, m.scaled_within_batches ? batches : 1, shape.genes[b]), damaged_model);
        }
        Buffer<T> weights = std::move(m.count_models[b].parameters.values);
        require(shapes.count_units * shape.genes[b] <= weights.size(), damaged_model);
        if (shapes.count_units == 0) continue;
        m.count_models[b] = {(b + 1) * dims, shapes.count_units, shape.genes[b], shapes.cell_dispersions != 0};
        adopt(m.count_models[b].parameters, weights);
    }
    Buffer<T> weights = std::move(m.network.parameters.values);
    m.network = Autoencoder<T>(shape);
    m.network.add_centroids(zeros<T>(shapes.clusters, dims));
    adopt(m.network.parameters, weights);
    const std::size_t width = m.projection_width();
    require(shaped(m.axes, shape.genes[hvg], dims) && shaped(m.finder.states.centres, states, dims) &&
                shaped(m.finder.states.log_bonuses, batches, states) &&
                shaped(m.finder.offsets, batches * states, dims) && shaped(m.finder.shifts, batches, dims) &&
                m.finder.weights.size() == dims && shaped(m.offsets, batches * states, width) &&
                shaped(m.state_means, states, width) && m.centre.size() == width &&
                m.gene_ids.size() == m.gene_symbols.size() &&
                (m.gene_ids.empty() || m.gene_ids.size() == m.n_genes()) && m.batch_names.size() <= batches,
            damaged_model);
}

}  // namespace detail

template <class T>
std::vector<std::uint8_t> save(const Model<T>& model) {
    const CountModel<T>& counts = model.count_models[hvg];
    const detail::StoredShapes shapes{model.network.clustering.clusters(), counts.hidden.outputs(),
                                      counts.has_cell_dispersions()};
    detail::ModelWriter writer;
    writer.size(detail::model_signature), writer.size(model_format), writer.size(sizeof(T));
    detail::archive(writer, model, shapes);
    writer.size(detail::checksum(writer.bytes));
    return std::move(writer.bytes);
}

/// T need not be the scalar that the model was saved in.
template <class T = float>
Model<T> load(std::span<const std::uint8_t> bytes) {
    detail::ModelReader reader{bytes};
    detail::require(bytes.size() >= 32 && reader.word() == detail::model_signature,
                    "it does not hold a model of limpid's");
    const std::uint64_t format = reader.word();
    detail::require(format == model_format, "its model has format ", format, ", and this limpid reads up to ",
                    model_format, "; upgrade to read it");
    reader.scalar_width = reader.word();
    detail::require((reader.scalar_width == 4 || reader.scalar_width == 8) &&
                        detail::ModelReader{bytes.last(8)}.word() == detail::checksum(bytes.first(bytes.size() - 8)),
                    detail::damaged_model);
    Model<T> model;
    detail::StoredShapes shapes;
    detail::archive(reader, model, shapes);
    detail::rebuild(model, shapes);
    return model;
}

}  // namespace limpid::cardec
