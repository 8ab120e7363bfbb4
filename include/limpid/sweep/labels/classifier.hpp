#pragma once

// Each cell's type, and whether a cell of another type shares its droplet, from the types' profiles as observed.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/labels/guests.hpp>
#include <limpid/sweep/labels/observed_types.hpp>
#include <limpid/sweep/mixture.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep {

/// Labels any cell of a sample. Several threads may use it at once, each with a Scratch of its own.
template <class T>
class Classifier {
public:
    /// One thread's memory, which spares each cell its allocations.
    struct Scratch {
        CellReader<T> read;  ///< for the caller, to make the cell
        Buffer<T> log_likelihoods;
        detail::GuestScratch<T> guests;
    };

    /// `pooled` is the profile of all types together. A type without cells is never chosen.
    Classifier(const TypeTotals& totals, const std::vector<double>& ambient, const std::vector<double>& pooled)
        : types_(totals, pooled),
          pairs_(types_, totals),
          telling_(types_, ambient, totals.mean_depth()),
          ambient_(ambient.begin(), ambient.end()) {}

    std::size_t n_types() const { return types_.size(); }
    /// Types x genes, contamination included.
    View<const T> profiles() const { return types_.profiles; }
    /// Whether one type has genes that the other all but lacks, and no third type lies between them.
    bool distinct(std::size_t k, std::size_t l) const { return pairs_.distinct(k, l); }
    /// The squared Hellinger distance between two types.
    double distance(std::size_t k, std::size_t l) const { return pairs_.distance(k, l); }

    /// A `given` type, unless it is no_type, is kept where no other is far likelier. `alpha` and
    /// `doublet_score` are left at 0.
    CellFit classify(const CellArrays<T>& cell, std::uint32_t given, Scratch& scratch) const {
        CellFit fit{.type = likeliest_type(cell, given, scratch.log_likelihoods)};
        const double total = detail::sum_of(cell.counts, cell.size);
        const detail::GuestSearch<T> search{
            .types = types_, .pairs = pairs_, .telling = telling_, .ambient = ambient_, .scratch = scratch.guests};
        const std::optional<detail::Guest> guest = search.find(cell, total, fit.type);
        if (!guest) return fit;
        if (guest->is_present()) {
            fit.guest = guest->type;
            fit.guest_share = static_cast<float>(guest->share);
        }
        return fit;
    }

private:
    std::uint32_t likeliest_type(const CellArrays<T>& cell, std::uint32_t given, Buffer<T>& log_likelihoods) const {
        constexpr T benefit_of_the_doubt = 10;  // in log-likelihood: a few molecules of foreign markers outweigh it
        log_likelihoods.resize(n_types());
        detail::combine_rows<T>({cell.genes, cell.size}, cell.counts, types_.logs_by_gene, log_likelihoods.data());
        if (given != no_type) log_likelihoods[given] += benefit_of_the_doubt;
        for (std::size_t k = 0; k < n_types(); ++k) {
            if (types_.cells[k] == 0) log_likelihoods[k] = -INFINITY;
        }
        return detail::index_of_largest(log_likelihoods);
    }

    detail::ObservedTypes<T> types_;
    detail::TypePairs<T> pairs_;
    detail::TellingGenes<T> telling_;
    std::vector<T> ambient_;
};

}  // namespace limpid::sweep
