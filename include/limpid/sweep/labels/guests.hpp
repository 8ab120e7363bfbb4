#pragma once

// Whether a droplet holds a second cell of another type, a guest. Genes that its own type lacks have two explanations,
// a guest and more soup, so the cell is fitted as its type plus soup, with and without the likeliest guest.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <limpid/core/buffer.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/labels/cell_mixture.hpp>
#include <limpid/sweep/labels/observed_types.hpp>
#include <limpid/sweep/labels/telling_genes.hpp>

namespace limpid::sweep::detail {

/// Of a cell's own molecules. Less is not told from the ways in which cells of one type differ.
inline constexpr double least_guest_share = 0.03;

/// The likeliest guest of a droplet, and the evidence for it.
struct Guest {
    std::uint32_t type;
    double share;     ///< of the molecules that are not soup
    double log_odds;  ///< that it is there

    bool is_present() const { return log_odds > 0 && share > least_guest_share; }
};

/// One thread's memory for the search.
template <class T>
struct GuestScratch {
    // With an entry for each of the cell's genes:
    Buffer<T> counts;
    Buffer<T> host;
    Buffer<T> guest;
    Buffer<T> soup;
    Buffer<T> ratios;

    Buffer<T> by_type;

    void resize(std::size_t entries) {
        counts.resize(entries);
        host.resize(entries);
        guest.resize(entries);
        soup.resize(entries);
    }
};

/// Searches droplets for guests. It borrows everything, and serves one thread.
template <class T>
struct GuestSearch {
    const ObservedTypes<T>& types;
    const TypePairs<T>& pairs;
    const TellingGenes<T>& telling;
    std::span<const T> ambient;
    GuestScratch<T>& scratch;

    /// For a cell of type `host` with `total` molecules; none if no type is even worth testing.
    std::optional<Guest> find(const CellArrays<T>& cell, double total, std::uint32_t host) const {
        if (total <= 0 || types.size() == 1) return std::nullopt;
        gather(view(types.profiles).row(host), cell, scratch.host);
        const std::optional<Suspect> suspect = likeliest(cell, total, host);
        if (!suspect) return std::nullopt;
        return tested(*suspect, cell, total, host);
    }

private:
    struct Suspect {
        std::uint32_t type;
        double share;  ///< a rough one
    };

    static void gather(std::span<const T> profile, const CellArrays<T>& cell, Buffer<T>& out) {
        out.resize(cell.size);
        for (std::size_t j = 0; j < cell.size; ++j) out[j] = profile[cell.genes[j]];
    }

    /// With a share w of type l in a cell of type k, sum x p_l / p_k has mean T (1 + w (sum p_l^2 / p_k - 1)). That
    /// gives w for every type in one product, and the suspect is the one that would move the cell's profile furthest.
    std::optional<Suspect> likeliest(const CellArrays<T>& cell, double total, std::uint32_t host) const {
        scratch.ratios.resize(cell.size);
        scratch.by_type.resize(types.size());
        for (std::size_t j = 0; j < cell.size; ++j) scratch.ratios[j] = cell.counts[j] / scratch.host[j];
        combine_rows<T>({cell.genes, cell.size}, scratch.ratios.data(), types.by_gene, scratch.by_type.data());
        std::optional<Suspect> suspect;
        double furthest = 0;
        for (std::uint32_t l = 0; l < types.size(); ++l) {
            if (types.cells[l] == 0 || !pairs.distinct(host, l)) continue;
            const double share = std::min((scratch.by_type[l] / total - 1) / (pairs.mean_ratio(host, l) - 1), 1.0);
            const double moved = share * share * pairs.distance(host, l);
            if (share > least_guest_share && moved > furthest) {
                suspect = Suspect{l, share};
                furthest = moved;
            }
        }
        return suspect;
    }

    /// Fills the scratch with the cell's telling genes, and then one entry for all its other molecules. A weight is
    /// left out of the profiles, where it would scale all three alike.
    void gather_telling(const CellArrays<T>& cell, double total, std::uint32_t host, std::uint32_t guest) const {
        constexpr T least_share = T(1e-6);  // so that every part stays positive
        scratch.resize(cell.size + 1);
        const std::uint8_t* tells = view(telling.flags)[host];
        std::size_t n = 0;
        for (std::size_t j = 0; j < cell.size; ++j) {
            const std::size_t g = cell.genes[j];
            if (tells[g] == 0) continue;
            scratch.counts[n] = telling.weights[g] * cell.counts[j];
            scratch.host[n] = view(types.profiles)[host][g];
            scratch.guest[n] = view(types.profiles)[guest][g];
            scratch.soup[n] = ambient[g];
            ++n;
        }
        scratch.counts[n] = static_cast<T>(std::max(total - sum_of(scratch.counts.data(), n), 0.0));
        scratch.host[n] = std::max(1 - telling.shares(host, host), least_share);
        scratch.guest[n] = std::max(1 - telling.shares(host, guest), least_share);
        scratch.soup[n] = std::max(1 - telling.soup_shares[host], least_share);
        scratch.counts.resize(n + 1);
    }

    Guest tested(const Suspect& suspect, const CellArrays<T>& cell, double total, std::uint32_t host) const {
        constexpr double prior_log_odds = -4;  // about one droplet in fifty
        constexpr double overdispersion =
            1.5;  // tuned: cells vary more than a multinomial, whose evidence is too strong
        // Only where the fits start, as {host, guest, soup}.
        constexpr BlendWeights alone_start{0.8, 0, 0.2};
        constexpr double cells_start = 0.95;
        constexpr double soup_start = 0.05;
        const double guest_start = std::min(suspect.share, 0.5);

        gather_telling(cell, total, host, suspect.type);
        const std::span<const T> counts(scratch.counts.data(), scratch.counts.size());
        const std::array<const T*, blend_parts> parts{scratch.host.data(), scratch.guest.data(), scratch.soup.data()};
        const Blend alone = fit_blend(counts, total, parts, alone_start);
        const Blend shared = fit_blend(counts, total, parts, {cells_start - guest_start, guest_start, soup_start});
        return {.type = suspect.type,
                .share = shared.weights[1] / (shared.weights[0] + shared.weights[1]),
                .log_odds = prior_log_odds + (shared.log_likelihood - alone.log_likelihood) / overdispersion};
    }
};

}  // namespace limpid::sweep::detail
