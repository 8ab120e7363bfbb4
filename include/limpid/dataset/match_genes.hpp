#pragma once

// Finding one list of genes in another: by id, else by symbol, and never by position.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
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

/// Those of a data set. One that is indexed by id may have its symbols in a column, as CELLxGENE's files do.
inline GeneNames gene_names(const Dataset& data) {
    GeneNames names{.ids = data.gene_ids(), .symbols = data.var.index};
    if (names.ids != names.symbols) return names;
    for (const char* heading : {"gene_symbols", "gene_symbol", "feature_name", "gene_name", "symbol"}) {
        const Column* column = data.var.find(heading);
        if (column == nullptr) continue;
        names.symbols = {};
        for (std::size_t g = 0; g < names.ids.size(); ++g) {
            const std::string symbol = column->text(g);
            names.symbols.push_back(symbol.empty() ? names.ids[g] : std::string_view(symbol));
        }
        break;
    }
    return names;
}

/// What to do about genes that do not match, as the end of a message.
inline constexpr std::string_view advice_on_gene_names =
    "Both must be of one species, and name their genes alike: by symbol, or by Ensembl id in the index or in "
    "var['gene_ids']";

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

inline std::size_t count_matched(const std::vector<std::uint32_t>& places) {
    return places.size() - std::ranges::count(places, no_column);
}

/// What the first Ensembl id has before its number, such as ENSMUSG; empty if there is none.
inline std::string_view ensembl_species(const Strings& ids) {
    constexpr std::size_t digits = 11;  // in every Ensembl id, which tells one from a symbol such as ENSA
    for (const auto id : ids) {
        const std::string_view plain = unversioned(id);
        const std::size_t letters = plain.find_first_of("0123456789");
        if (plain.starts_with("ENS") && letters + digits == plain.size()) return plain.substr(0, letters);
    }
    return {};
}

/// As `match_names`, but whatever the letter case if the lists differ in that throughout and their ids do not show two
/// species. Otherwise case counts: the fly's dl and Dl are two genes.
inline std::vector<std::uint32_t> match_symbols(const GeneNames& from, const GeneNames& to) {
    std::vector<std::uint32_t> exact = match_names(from.symbols, to.symbols);
    const std::string_view species[] = {ensembl_species(from.ids), ensembl_species(to.ids)};
    if (!species[0].empty() && !species[1].empty() && species[0] != species[1]) return exact;
    const auto lowered = [](const Strings& names) {
        Strings all;
        for (const auto name : names) all.push_back(lower(unversioned(name)));
        return all;
    };
    std::vector<std::uint32_t> loose = match_names(lowered(from.symbols), lowered(to.symbols));
    return count_matched(loose) > 2 * count_matched(exact) ? loose : exact;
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

    const std::vector<std::uint32_t> by_symbol = detail::match_symbols(from, to);
    for (std::size_t g = 0; g < by_symbol.size(); ++g) {
        const std::uint32_t place = by_symbol[g];
        if (place == no_column || places[g] != no_column || taken[place] != 0) continue;
        const bool either_lacks_id = from.ids[g] == from.symbols[g] || to.ids[place] == to.symbols[place];
        if (either_lacks_id || !same_kind_of_id) places[g] = place;
    }
    return places;
}

/// Whether most of the `places` that `match_genes` gave rest on symbols that differ in letter case.
inline bool matched_across_case(const GeneNames& from, const GeneNames& to, const std::vector<std::uint32_t>& places) {
    std::size_t across = 0;
    for (std::size_t g = 0; g < places.size(); ++g) {
        if (places[g] == no_column || unversioned(from.ids[g]) == unversioned(to.ids[places[g]])) continue;
        if (from.symbols[g] != to.symbols[places[g]]) ++across;
    }
    return 2 * across > detail::count_matched(places);
}

}  // namespace limpid::io
