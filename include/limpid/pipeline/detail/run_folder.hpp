#pragma once

// Where `limpid run` keeps each of its files.

#include <utility>
#include <vector>

#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/sheet.hpp>

namespace limpid::pipeline::detail {

class RunFolder {
public:
    explicit RunFolder(Path root) : root_(std::move(root)) {}

    Path cleaned(const Sample& sample) const { return root_ / "samples" / (sample.name + ".h5ad"); }
    Path integrated() const { return root_ / "integrated.h5ad"; }

    // Only the separate steps of a workflow make these two.
    Path model() const { return root_ / "model.h5ad"; }
    Path placed(const Sample& sample) const { return root_ / "placed" / (sample.name + ".h5ad"); }

    Path report() const { return root_ / "report.html"; }
    Path summary() const { return root_ / "summary.json"; }
    Path markers() const { return root_ / "markers.csv"; }
    Path pseudobulk_counts() const { return root_ / "pseudobulk_counts.csv"; }
    Path pseudobulk_groups() const { return root_ / "pseudobulk_groups.csv"; }

    /// Those five, which are made last and together.
    std::vector<Path> conclusions() const {
        return {report(), summary(), markers(), pseudobulk_counts(), pseudobulk_groups()};
    }

private:
    Path root_;
};

}  // namespace limpid::pipeline::detail
