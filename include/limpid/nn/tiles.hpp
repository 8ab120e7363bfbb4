#pragma once

// How a minibatch is cut into tasks: narrow layers by blocks of rows, and wide ones by tiles of columns. The cuts
// depend on the sizes alone, so results do not depend on the threads.

#include <algorithm>
#include <cstddef>

#include <limpid/core/buffer.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::nn {

/// Items [first, last) of a minibatch.
struct Rows {
    std::size_t first = 0;
    std::size_t last = 0;

    /// These rows of a Matrix that has one for each item.
    template <class AnyMatrix>
    auto of(AnyMatrix& matrix) const {
        return view(matrix).row_range(first, last);
    }
};

/// Rows that one task takes through the narrow layers: few, so that even a minibatch of 64 is shared.
inline constexpr std::size_t rows_per_block = 32;

/// Calls `body(rows)` on the blocks of a minibatch of n items, in parallel.
template <class Body>
void for_row_blocks(std::size_t n, const Body& body) {
    for_blocks(n, rows_per_block, [&](std::size_t first, std::size_t last) { body(Rows{first, last}); });
}

/// Columns [first, last) of the wide side of a layer.
struct Tile {
    std::size_t number = 0;  ///< among the layer's tiles
    std::size_t first = 0;
    std::size_t last = 0;

    std::size_t width() const { return last - first; }
};

/// The tiles that cover some columns.
class Tiles {
public:
    explicit Tiles(std::size_t columns)
        : columns_(columns),
          width_(std::max(least_width, widest_vector * detail::ceil_div(columns, widest_vector * most_tiles))) {}

    std::size_t size() const { return detail::ceil_div(columns_, width_); }

    Tile operator[](std::size_t number) const {
        return {number, number * width_, std::min(columns_, (number + 1) * width_)};
    }

private:
    static constexpr std::size_t least_width =
        128;  // at half of it a step takes a sixth longer, in packing and adding up
    static constexpr std::size_t most_tiles = 64;     // each has a term of its own in a TileSum
    static constexpr std::size_t widest_vector = 16;  // of floats; a tile is a whole number of them

    std::size_t columns_;
    std::size_t width_;
};

/// A matrix that is the sum of a term from each tile. Tiles write their terms side by side, and blocks of rows then add
/// them up in order.
template <class T>
class TileSum {
public:
    /// Leaves the terms unwritten.
    void resize(std::size_t tiles, std::size_t rows, std::size_t cols) {
        tiles_ = tiles;
        rows_ = rows;
        cols_ = cols;
        terms_.resize(tiles * rows * cols);
    }

    /// Where a tile writes.
    View<T> term(Tile tile) { return {terms_.data() + tile.number * rows_ * cols_, rows_, cols_}; }

    /// Sets those rows of `sum`.
    void add_up(Rows rows, Matrix<T>& sum) const {
        const View<T> out = rows.of(sum);
        fill(out, 0);
        for (std::size_t tile = 0; tile < tiles_; ++tile) {
            detail::add_scaled(out.data, 1, terms_.data() + (tile * rows_ + rows.first) * cols_, out.rows * cols_);
        }
    }

private:
    Buffer<T> terms_;
    std::size_t tiles_ = 0;
    std::size_t rows_ = 0;
    std::size_t cols_ = 0;
};

}  // namespace limpid::nn
