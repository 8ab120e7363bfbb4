#pragma once

// Several data sets as one: genes by id or name, never by position.

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <limpid/dataset/dataset.hpp>

namespace limpid::io {

/// Without the version that some references add: ENSG00000141510.18 is ENSG00000141510.
inline std::string_view unversioned(std::string_view id) {
    const std::size_t dot = id.rfind('.');
    const bool versioned = id.starts_with("ENS") && dot != std::string_view::npos &&
                           id.find_first_not_of("0123456789", dot + 1) == std::string_view::npos;
    return versioned ? id.substr(0, dot) : id;
}

struct GeneNames {
    Strings ids, symbols;
};

/// For each gene of `from`, its place in `to` or no_column. Ids are matched to ids, symbols to symbols, or one to the
/// other, and a name that stands twice on either side matches nothing. Genes whose ids differ do not match by symbol
/// unless the two sides use different kinds of id.
inline std::vector<std::uint32_t> match_genes(const GeneNames& from, const GeneNames& to) {
    std::vector<std::uint32_t> places(from.ids.size(), no_column);
    if (from.ids == to.ids) {
        std::iota(places.begin(), places.end(), 0U);
        return places;
    }
    const auto index_of = [](const Strings& names) {
        std::unordered_map<std::string_view, std::uint32_t> index;
        for (std::uint32_t g = 0; g < names.size(); ++g) {
            if (const auto [entry, is_new] = index.try_emplace(unversioned(names[g]), g); !is_new)
                entry->second = no_column;
        }
        return index;
    };
    Flags taken(to.ids.size());
    const auto match = [&](const Strings& own, const Strings& other, const auto& allowed) {
        const auto theirs = index_of(other);
        std::size_t matches = 0;
        for (const auto& [name, g] : index_of(own)) {
            const auto found = theirs.find(name);
            if (g == no_column || found == theirs.end() || found->second == no_column) continue;
            if (places[g] != no_column || taken[found->second] || !allowed(g, found->second)) continue;
            taken[places[g] = found->second] = 1;
            ++matches;
        }
        return matches;
    };
    const bool same_kind =
        2 * match(from.ids, to.ids, [](auto, auto) { return true; }) > std::min(from.ids.size(), to.ids.size());
    match(from.symbols, to.symbols, [&](std::uint32_t g, std::uint32_t h) {
        return !same_kind || from.ids[g] == from.symbols[g] || to.ids[h] == to.symbols[h];
    });
    return places;
}

namespace detail {

/// One column from the rows of several: `parts[p]`, or null, gives `sizes[p]` rows.
inline Column stack_columns(const std::string& name, const std::vector<const Column*>& parts,
                            const std::vector<std::size_t>& sizes) {
    const Column* first = *std::find_if(parts.begin(), parts.end(), [](const Column* c) { return c != nullptr; });
    bool alike = true, numbers = true;
    for (const Column* part : parts) {
        const bool plain =
            part != nullptr && !part->codes && part->missing.empty() && part->row_shape == first->row_shape;
        alike &= plain && part->values.index() == first->values.index();
        numbers &= part == nullptr || (plain && !std::holds_alternative<Strings>(part->values) &&
                                       !std::holds_alternative<Flags>(part->values));
    }
    if (alike) {
        const auto stack = [&]<class List>(const List&) {
            List all;
            for (const Column* part : parts) {
                for (std::size_t i = 0, n = part->n_values(); i < n; ++i)
                    all.push_back(std::get<List>(part->values)[i]);
            }
            return Values(std::move(all));
        };
        return {.name = name, .values = std::visit(stack, first->values), .row_shape = first->row_shape};
    }
    if (numbers || !first->row_shape.empty()) {
        std::vector<double> all;
        for (std::size_t p = 0; p < parts.size(); ++p) {
            const bool fits = parts[p] != nullptr && parts[p]->row_shape == first->row_shape;
            for (std::size_t i = 0; i < sizes[p] * first->width(); ++i) all.push_back(fits ? parts[p]->number(i) : NAN);
        }
        return {.name = name, .values = std::move(all), .row_shape = first->row_shape};
    }
    std::size_t p = 0, start = 0;
    return categorical_of(name, std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}), [&](std::size_t row) {
        while (row >= start + sizes[p]) start += sizes[p++];
        return parts[p] != nullptr ? parts[p]->text(row - start) : "";
    });
}

}  // namespace detail

inline std::vector<Column> stack_tables(const std::vector<const Table*>& tables,
                                        const std::vector<std::size_t>& sizes) {
    Table all;
    for (const Table* table : tables) {
        for (const Column& column : table->columns) {
            if (all.find(column.name) != nullptr) continue;
            std::vector<const Column*> parts(tables.size());
            std::transform(tables.begin(), tables.end(), parts.begin(),
                           [&](const Table* t) { return t->find(column.name); });
            all.columns.push_back(detail::stack_columns(column.name, parts, sizes));
        }
    }
    return all.columns;
}

struct Joined {
    Dataset data;                      ///< every gene of any input
    std::vector<std::uint32_t> input;  ///< of each cell
    std::vector<Flags> measured;       ///< inputs x genes
};

/// A gene's annotations come from the first input that has it. If any barcode stands in two inputs, every barcode gets
/// its input's name as a suffix.
inline Joined join(std::vector<Dataset> inputs, const Strings& names) {
    detail::require(!inputs.empty() && inputs.size() == names.size(), "joining needs inputs, and a name for each");
    Joined joined;
    GeneNames genes;
    std::vector<std::vector<std::uint32_t>> places;
    std::vector<Table> new_genes;
    std::vector<std::size_t> cells, added;
    for (std::uint32_t i = 0; i < inputs.size(); ++i) {
        const GeneNames own{inputs[i].gene_ids(), inputs[i].var.index};
        std::vector<std::uint32_t> unknown;
        auto& place = places.emplace_back(match_genes(own, genes));
        for (std::uint32_t g = 0; g < place.size(); ++g) {
            if (place[g] != no_column) continue;
            place[g] = static_cast<std::uint32_t>(genes.ids.size());
            genes.ids.push_back(own.ids[g]);
            genes.symbols.push_back(own.symbols[g]);
            unknown.push_back(g);
        }
        if (i > 0 && unknown.size() == place.size()) {
            throw FileError(inputs[i].source, concat("it shares no gene with the inputs before it: it has ",
                                                     shown(own.ids[0]), " and they have ", shown(genes.ids[0]),
                                                     ". Give all inputs the same kind of gene id or name"));
        }
        new_genes.push_back(take_rows(inputs[i].var, unknown));
        added.push_back(unknown.size());
        joined.input.insert(joined.input.end(), cells.emplace_back(inputs[i].obs.size()), i);
    }
    for (const auto& place : places) {
        Flags& measured = joined.measured.emplace_back(genes.ids.size());
        for (const auto g : place) measured[g] = 1;
    }
    Dataset& data = joined.data;
    if (inputs.size() == 1) return data = std::move(inputs[0]), joined;

    std::vector<AnyCounts> counts;
    std::vector<const Table*> obs, var, obsm;
    std::unordered_set<std::string_view> barcodes;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        counts.push_back(map_genes(inputs[i].counts, places[i], genes.ids.size()));
        obs.push_back(&inputs[i].obs), obsm.push_back(&inputs[i].obsm);
        if (added[i] > 0) var.push_back(&new_genes[i]);
        data.bytes_held += inputs[i].bytes_held;
        for (std::size_t cell = 0; cell < cells[i]; ++cell) barcodes.insert(inputs[i].obs.index[cell]);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::string suffix = barcodes.size() < joined.input.size() ? concat('_', names[i]) : "";
        for (std::size_t cell = 0; cell < cells[i]; ++cell)
            data.obs.index.push_back(std::string(inputs[i].obs.index[cell]) + suffix);
    }
    std::erase(added, 0);
    data.counts = stack_cells(std::move(counts));
    data.obs.columns = stack_tables(obs, cells);
    data.obsm.columns = stack_tables(obsm, cells);
    data.var = {std::move(genes.symbols), stack_tables(var, added)};
    const Table none;
    for (const Dataset& input : inputs) {
        for (const auto& entry : input.obsm_tables) {
            std::vector<const Table*> tables;
            tables.reserve(inputs.size());
            for (const Dataset& other : inputs)
                tables.push_back(other.obsm_tables.contains(entry.first) ? &other.obsm_tables.at(entry.first) : &none);
            if (!data.obsm_tables.contains(entry.first))
                data.obsm_tables[entry.first] = {data.obs.index, stack_tables(tables, cells)};
        }
        for (const auto& [name, sparse] : input.obsm_sparse) {
            std::vector<AnyCounts> parts;
            for (const Dataset& other : inputs) {
                const bool fits =
                    other.obsm_sparse.contains(name) && other.obsm_sparse.at(name).n_genes() == sparse.n_genes();
                parts.push_back(
                    fits ? other.obsm_sparse.at(name)
                         : AnyCounts(Csr<>{sparse.n_genes(), std::vector<std::uint64_t>(other.obs.size() + 1)}));
            }
            data.obsm_sparse.try_emplace(name, stack_cells(std::move(parts)));
        }
    }
    return joined;
}

}  // namespace limpid::io
