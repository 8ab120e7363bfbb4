#pragma once

// A long dataset of one dimension that many threads read at once. HDF5 would inflate and convert it under its lock, so
// the common layouts are decoded by chunks.hpp, and only the others are left to HDF5.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <limpid/core/parallel.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/hdf5/chunks.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/hdf5/storage.hpp>
#include <limpid/io/hdf5/values.hpp>

namespace limpid::io::h5 {

/// The `data`, `indices` or `indptr` of a sparse matrix.
class Array {
public:
    explicit Array(Node dataset)
        : dataset_(checked(std::move(dataset))), size_(dataset_.size()), storage_(detail::storage_of(dataset_)) {
        if (!detail::is_native(dataset_, storage_)) return;
        if (storage_.filters.empty()) {
            plain_ = detail::PlainChunks::find(dataset_, storage_);
        } else if (storage_.is_decodable() && !detail::has_huge_chunks(storage_)) {
            filtered_ = std::make_unique<const detail::FilteredChunks>(dataset_, storage_);
        }
    }

    std::size_t size() const { return size_; }

    /// Reads numbers [first, last), in parallel if they are many. An index that T cannot hold becomes one that lies
    /// outside any matrix.
    template <class T>
    void read(std::size_t first, std::size_t last, T* out) const {
        const std::size_t per_task = numbers_per_task();
        if (last - first <= 2 * per_task) {
            read_alone(first, last, out);
            return;
        }
        const std::size_t start = first - first % per_task;  // so that no chunk is decoded twice
        for_blocks(last - start, per_task, [&](std::size_t from, std::size_t to) {
            const std::size_t own = std::max(start + from, first);
            read_alone(own, start + to, out + (own - first));
        });
    }

    /// The same in the type that they have in the file, which must be one of this machine.
    void read_unconverted(std::size_t first, std::size_t last, char* out) const {
        storage_.type.visit([&]<class T>(T) { read(first, last, reinterpret_cast<T*>(out)); });
    }

private:
    static Node checked(Node dataset) {
        detail::expect(dataset.shape().size() == 1, "{} should have one dimension: {}", shown(dataset.path()), damaged);
        check_claim(dataset);
        return dataset;
    }

    /// It trades the cost of a task against keeping all threads busy.
    std::size_t numbers_per_task() const {
        constexpr std::size_t if_plain = 1 << 20;
        constexpr std::size_t if_filtered = 1 << 16;
        if (storage_.filters.empty()) return if_plain;
        return storage_.chunk_length * detail::ceil_div(if_filtered, std::max<hsize_t>(storage_.chunk_length, 1));
    }

    template <class T>
    void read_alone(std::size_t first, std::size_t last, T* out) const {
        if (first == last) return;
        const bool real_as_index = storage_.type.is_real && std::is_integral_v<T>;  // a cast may be undefined
        if (plain_ && !real_as_index) {
            read_chunks(*plain_, first, last, out);
        } else if (filtered_ && !real_as_index) {
            read_chunks(*filtered_, first, last, out);
        } else {
            read_slab(dataset_, {first}, {last - first}, out);
        }
    }

    template <class Chunks, class T>
    void read_chunks(const Chunks& chunks, std::size_t first, std::size_t last, T* out) const {
        const std::size_t chunk_length = storage_.chunk_length;
        std::size_t next = first;
        while (next < last) {
            const std::size_t within = next % chunk_length;
            const std::size_t length = std::min(last - next, chunk_length - within);
            chunks.read({.chunk = next / chunk_length, .first = within, .length = length}, out + (next - first));
            next += length;
        }
    }

    Node dataset_;
    std::size_t size_;
    detail::Storage storage_;
    std::unique_ptr<const detail::PlainChunks> plain_;  // at most one of these two is set
    std::unique_ptr<const detail::FilteredChunks> filtered_;
};

}  // namespace limpid::io::h5
