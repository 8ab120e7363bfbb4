#pragma once

// Finding one list of genes in another: by id, else by symbol, and never by position.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/column.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/strings.hpp>

namespace limpid::io {

/// Without the version that some references add: ENSG00000141510.18 is ENSG00000141510.
inline std::string_view unversioned(std::string_view id) {
    const std::size_t dot = id.rfind('.');
    if (!id.starts_with("ENS") || dot == std::string_view::npos) return id;
    const bool only_digits_follow = id.find_first_not_of("0123456789", dot + 1) == std::string_view::npos;
    return only_digits_follow ? id.substr(0, dot) : id;
}

/// The two names of each gene.
struct GeneNames {
    Strings ids;      ///< a gene that has none has its symbol here too
    Strings symbols;  ///< one for each id
};

/// Those of a data set.
inline GeneNames gene_names(const Dataset& data) { return {.ids = data.gene_ids(), .symbols = data.var.index}; }

namespace detail {

/// The place of each name without its version; no_column for one that stands twice.
inline std::unordered_map<std::string_view, std::uint32_t> places_of_names(const Strings& names) {
    std::unordered_map<std::string_view, std::uint32_t> places;
    for (std::uint32_t g = 0; g < names.size(); ++g) {
        const auto [entry, is_new] = places.try_emplace(unversioned(names[g]), g);
        if (!is_new) entry->second = no_column;
    }
    return places;
}

/// For each name of `from`, its place in `to` if it stands once in each, else no_column.
inline std::vector<std::uint32_t> match_names(const Strings& from, const Strings& to) {
    const auto places_in_to = places_of_names(to);
    std::vector<std::uint32_t> places(from.size(), no_column);
    for (const auto& [name, g] : places_of_names(from)) {
        const auto found = places_in_to.find(name);
        if (g != no_column && found != places_in_to.end()) places[g] = found->second;
    }
    return places;
}

}  // namespace detail

/// For each gene of `from`, its place in `to` or no_column. Ids are matched to ids and then symbols to symbols, and a
/// name that stands twice on either side matches nothing. Genes whose ids differ do not match by symbol unless the two
/// sides use different kinds of id.
inline std::vector<std::uint32_t> match_genes(const GeneNames& from, const GeneNames& to) {
    if (from.ids == to.ids) return detail::indices_below(from.ids.size());
    std::vector<std::uint32_t> places = detail::match_names(from.ids, to.ids);
    Flags taken(to.ids.size());
    for (const std::uint32_t place : places) {
        if (place != no_column) taken[place] = 1;
    }
    const std::size_t matched_by_id = std::count(taken.begin(), taken.end(), 1);
    const bool same_kind_of_id = 2 * matched_by_id > std::min(from.ids.size(), to.ids.size());

    const std::vector<std::uint32_t> by_symbol = detail::match_names(from.symbols, to.symbols);
    for (std::size_t g = 0; g < by_symbol.size(); ++g) {
        const std::uint32_t place = by_symbol[g];
        if (place == no_column || places[g] != no_column || taken[place] != 0) continue;
        const bool either_lacks_id = from.ids[g] == from.symbols[g] || to.ids[place] == to.symbols[place];
        if (either_lacks_id || !same_kind_of_id) places[g] = place;
    }
    return places;
}

}  // namespace limpid::io
