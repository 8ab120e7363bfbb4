#pragma once

// Dense copies of sparse values and textbook statistics of them, as oracles for this folder's tests.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>

namespace dense {

template <class T>
limpid::Matrix<double> copy_of(const limpid::Csr<T>& sparse) {
    auto values = limpid::zeros<double>(sparse.n_cells(), sparse.n_genes());
    for (std::size_t i = 0; i < sparse.n_cells(); ++i) {
        for (std::size_t j = 0; j < sparse.genes(i).size(); ++j) values(i, sparse.genes(i)[j]) = sparse.counts(i)[j];
    }
    return values;
}

/// One gene's values in the cells of one batch.
inline std::vector<double> gene_in_batch(const limpid::Matrix<double>& values, std::size_t gene,
                                         const std::vector<std::uint32_t>& batches, std::uint32_t batch) {
    std::vector<double> chosen;
    for (std::size_t cell = 0; cell < batches.size(); ++cell) {
        if (batches[cell] == batch) chosen.push_back(values(cell, gene));
    }
    return chosen;
}

inline double mean(const std::vector<double>& values) {
    double sum = 0;
    for (const double x : values) sum += x;
    return sum / static_cast<double>(values.size());
}

/// Over n - 1.
inline double variance(const std::vector<double>& values) {
    const double centre = mean(values);
    double sum = 0;
    for (const double x : values) sum += (x - centre) * (x - centre);
    return sum / static_cast<double>(values.size() - 1);
}

}  // namespace dense
