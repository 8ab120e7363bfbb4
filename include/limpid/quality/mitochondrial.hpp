#pragma once

// Which genes lie on the mitochondrial genome, by their names.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid::quality {
namespace detail {

/// The 13 genes that code for proteins, which are all that Cell Ranger's references have of that genome.
inline constexpr std::string_view mitochondrial_ids[] = {
    "ENSG00000198888", "ENSMUSG00000064341",  // ND1
    "ENSG00000198763", "ENSMUSG00000064345",  // ND2
    "ENSG00000198804", "ENSMUSG00000064351",  // CO1
    "ENSG00000198712", "ENSMUSG00000064354",  // CO2
    "ENSG00000228253", "ENSMUSG00000064356",  // ATP8
    "ENSG00000198899", "ENSMUSG00000064357",  // ATP6
    "ENSG00000198938", "ENSMUSG00000064358",  // CO3
    "ENSG00000198840", "ENSMUSG00000064360",  // ND3
    "ENSG00000212907", "ENSMUSG00000065947",  // ND4L
    "ENSG00000198886", "ENSMUSG00000064363",  // ND4
    "ENSG00000198786", "ENSMUSG00000064367",  // ND5
    "ENSG00000198695", "ENSMUSG00000064368",  // ND6
    "ENSG00000198727", "ENSMUSG00000064370",  // CYB
};

/// Whether the text starts with the upper-case `word`, in either letter case.
inline bool starts_with_word(std::string_view text, std::string_view word) {
    const auto same = [](char wanted, char c) { return c == wanted || (c >= 'a' && c - 'a' + 'A' == wanted); };
    return text.size() >= word.size() && std::equal(word.begin(), word.end(), text.begin(), same);
}

/// R and Seurat rewrite the marks in names, and other genes have MT beside those marks too, so the rest must fit.
inline bool is_rewritten_symbol(std::string_view text) {
    constexpr std::string_view marks = "-:._";
    constexpr std::string_view stems[] = {"ND", "CO", "CY", "ATP", "RNR"};
    const bool has_mark = text.size() > 2 && marks.find(text[2]) != std::string_view::npos;
    if (!has_mark || !starts_with_word(text, "MT")) return false;
    const std::string_view rest = text.substr(2).substr(1);
    return std::ranges::any_of(stems, [&](std::string_view stem) { return starts_with_word(rest, stem); });
}

}  // namespace detail

/// MT-CO1, mt-Co1, mt:CoI and MT.CO1, alone or after a genome or an id, as in GRCh38_MT-CO1. A sentence is no symbol.
inline bool is_mitochondrial_symbol(std::string_view name) {
    if (name.find(' ') != std::string_view::npos) return false;
    for (std::size_t start = 0; start < name.size(); ++start) {
        const char before = start == 0 ? '_' : name[start - 1];
        if (before != '_' && before != '-' && before != '.' && before != '|') continue;
        const std::string_view part = name.substr(start);
        const bool as_usual = detail::starts_with_word(part, "MT-") || detail::starts_with_word(part, "MT:");
        if ((as_usual && before == '_') || detail::is_rewritten_symbol(part)) return true;
    }
    return false;
}

/// The Ensembl id of one of the 13 protein-coding genes of human or mouse, with any genome before it and any version.
inline bool is_mitochondrial_id(std::string_view name) {
    const std::size_t start = name.rfind("ENS");
    if (start == std::string_view::npos) return false;
    const std::string_view id = name.substr(start);
    return std::ranges::any_of(detail::mitochondrial_ids,
                               [&](std::string_view known) { return id.starts_with(known); });
}

/// A flag for each gene, from the first of the lists of names that shows any by symbol, else from the first that does
/// by id. It is empty if none does. `lists` holds ranges of strings.
template <class Lists>
std::vector<std::uint8_t> mitochondrial_genes(const Lists& lists) {
    for (const auto is_mitochondrial : {is_mitochondrial_symbol, is_mitochondrial_id}) {
        for (const auto& names : lists) {
            std::vector<std::uint8_t> flags;
            flags.reserve(names.size());
            for (const std::string_view name : names) flags.push_back(is_mitochondrial(name));
            if (std::ranges::count(flags, 1) > 0) return flags;
        }
    }
    return {};
}

}  // namespace limpid::quality
