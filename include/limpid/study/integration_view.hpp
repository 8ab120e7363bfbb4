#pragma once

// What the report shows of an integration beside its summary. It is too large to store, and view_of_integration.hpp
// makes it from the result.

#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/matrix.hpp>

namespace limpid::study {

/// Groups of cells, by which a map is coloured.
struct Colouring {
    std::string title = {};
    std::vector<std::string> names = {};
    std::vector<std::uint32_t> labels = {};  ///< of each cell shown; beyond `names` where it is missing
};

/// How much the genes of one branch differ between batches: the median coefficient of variation.
struct BatchEffect {
    std::string genes = {};  ///< "variable" or "other"
    double before = 0;       ///< in the observed counts
    double after = 0;        ///< in the denoised counts
};

/// Maps of some of the cells, and the clusters of them all.
struct IntegrationView {
    Matrix<float> before = {};  ///< the UMAP of the cells shown, without correction
    Matrix<float> after = {};   ///< the result's own UMAP of them
    Colouring batches = {};
    Colouring clusters = {};
    std::vector<Colouring> others = {};
    Matrix<double> make_up = {};                         ///< clusters x batches: numbers of cells, shown or not
    std::vector<std::vector<std::string>> markers = {};  ///< of each cluster
    std::vector<BatchEffect> batch_effects = {};         ///< none if the model cannot decode
};

}  // namespace limpid::study
