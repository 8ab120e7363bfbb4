#pragma once

// Whether inputs have enough genes in common. That is judged by molecules: a third of a reference's genes have no
// symbol, and so have one name in a list of symbols and in a list of ids, but they are hardly expressed.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/join.hpp>
#include <limpid/study/job.hpp>

namespace limpid::study::detail {

/// The molecules of each `measured` gene in evenly spaced ones of the `cells`.
inline std::vector<double> molecules_by_gene(const AnyCounts& counts, const std::vector<std::uint32_t>& cells,
                                             const io::Flags& measured) {
    constexpr std::size_t most_cells = 200;  // enough for a rough share
    constexpr double trace = 1e-6;           // so that cells without counts are judged by their genes
    std::vector<std::uint32_t> sample;
    for (std::size_t i = 0; i < cells.size(); i += cells.size() / most_cells + 1) sample.push_back(cells[i]);
    auto molecules = sum_over_cells(select_cells(checked(counts), sample), counts.n_genes(), add_counts);
    for (std::size_t g = 0; g < molecules.size(); ++g) molecules[g] = measured[g] != 0 ? molecules[g] + trace : 0;
    return molecules;
}

/// The share of the `own` molecules that lie in genes which the `other` side has too.
inline double share_in_common(const std::vector<double>& own, const std::vector<double>& other) {
    double all = 0;
    double common = 0;
    for (std::size_t g = 0; g < own.size(); ++g) {
        all += own[g];
        if (other[g] > 0) common += own[g];
    }
    return all > 0 ? common / all : 0;
}

/// The most plentiful of the `own` genes that the `other` side lacks, for a message.
inline std::string examples_of(const std::vector<double>& own, const std::vector<double>& other,
                               const io::Strings& names) {
    constexpr std::size_t examples = 3;  // enough to show the kind of name
    auto genes = indices_where(own.size(), [&](std::size_t g) { return own[g] > 0 && other[g] == 0; });
    std::ranges::stable_sort(genes, std::greater<>(), [&](std::uint32_t g) { return own[g]; });
    genes.resize(std::min(genes.size(), examples));
    return io::listed(take(names, genes));
}

/// Refuses an input that hardly shares a gene with those before it. One side may have far fewer genes than the other,
/// as a targeted panel has. `subjects` has what an error calls each input.
inline void require_shared_genes(const io::Joined& joined, const cardec::Design& panels,
                                 std::span<const io::Path> subjects) {
    constexpr double least_share = 0.25;  // names of two kinds, or two species, share a few hundredths
    if (panels.measured.size() == 1) return;
    const auto cells = members_by_label(panels.panel, panels.measured.size());
    std::vector<double> earlier;
    for (std::size_t p = 0; p < cells.size(); ++p) {
        if (cells[p].empty()) continue;
        const std::vector<double> own = molecules_by_gene(joined.data.counts, cells[p], panels.measured[p]);
        if (earlier.empty()) earlier = own;
        const double share = share_in_common(own, earlier);
        if (std::max(share, share_in_common(earlier, own)) < least_share) {
            const io::Strings& names = joined.data.var.index;
            throw io::FileError(subjects[joined.input[cells[p][0]]],
                                fmt::format("only {:.0f}% of its molecules are of genes that the inputs before it "
                                            "have: it has {} and they have {}. {}",
                                            100 * share, examples_of(own, earlier, names),  // formula
                                            examples_of(earlier, own, names), io::advice_on_gene_names));
        }
        std::ranges::transform(earlier, own, earlier.begin(), std::plus<>());
    }
}

/// `names` are of the inputs whose genes had to be matched so, if any.
inline void warn_of_letter_case(const io::Strings& names, Record& record) {
    if (names.empty()) return;
    record.warnings.push_back(
        {"letter_case", fmt::format("The genes of {} were matched whatever their letter case. If they are of another "
                                    "species, only genes of the same name were paired; orthologues would be better.",
                                    io::listed(names))});
}

}  // namespace limpid::study::detail
