#pragma once

// The clustering layer's first centroids.

#include <cstddef>

#include <limpid/cardec/options.hpp>
#include <limpid/cluster/choose_partition.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>

namespace limpid::cardec::detail {

template <class T>
Partition first_partition(In<T> points, const Options& options) {
    if (options.clusters == 0) return choose_partition<T>(points, options.seed);
    if (options.kmeans) return kmeans_partition<T>(points, options.clusters, options.seed);
    return partition_into<T>(points, options.clusters, options.seed);
}

/// Clusters x dimensions, from the pretrained embedding of the HVGs.
template <class T>
Matrix<T> first_centroids(In<T> embedding, const Options& options) {
    constexpr std::size_t most_cells = 100'000;  // as in the authors' package
    require(options.clusters <= embedding.rows, "there cannot be ", options.clusters, " clusters among the ",
            embedding.rows, " cells that are trained on");
    const Matrix<T> points = take_rows<T>(embedding, Random(options.seed).sample(embedding.rows, most_cells));
    const Partition partition = first_partition<T>(points, options);
    return group_means<T>(points, partition.labels, partition.count);
}

}  // namespace limpid::cardec::detail
