#pragma once

// The elements that have a row for each cell or each gene, from their inputs into a result.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/dataset/stack_tables.hpp>
#include <limpid/io/anndata/parts.hpp>

namespace limpid::io::detail {

/// What the rows or the columns of an element stand for.
enum class Axis { cells, genes, other };

/// A place in AnnData for elements of one layout.
struct Slot {
    std::string_view name;
    Axis rows;
    Axis columns;
};

namespace slot {
inline constexpr Slot layers{"layers", Axis::cells, Axis::genes};
inline constexpr Slot obs{"obs", Axis::cells, Axis::other};
inline constexpr Slot obsm{"obsm", Axis::cells, Axis::other};
inline constexpr Slot obsp{"obsp", Axis::cells, Axis::cells};
inline constexpr Slot var{"var", Axis::genes, Axis::other};
inline constexpr Slot varm{"varm", Axis::genes, Axis::other};
inline constexpr Slot varp{"varp", Axis::genes, Axis::genes};
}  // namespace slot

/// The values in a row of that shape.
inline std::size_t width_of(const Extent& shape) {
    return std::reduce(shape.begin() + 1, shape.end(), std::size_t{1}, std::multiplies<>());
}

/// Writes the elements that a data set's origins name, for its cells and genes. What it cannot, it remarks on.
template <AnnDataStore Store>
class Carrier {
public:
    using Node = typename Store::Node;

    /// It borrows all but the `prefix`, which remarks put before a slot's name.
    Carrier(const Placer<Store>& placer, const Origins& origins, std::size_t n_cells, const Table& var,
            const ProgressCallback& progress, std::string prefix = "")
        : placer_(placer),
          origins_(origins),
          n_cells_(n_cells),
          var_(var),
          progress_(progress),
          prefix_(std::move(prefix)) {
        for (const Source& source : origins.sources) starts_.push_back(starts_.back() + source.n_cells);
        cell_places_ = columns_of(origins.cells, starts_.back());
        const std::size_t n_placed = cell_places_.size() - std::ranges::count(cell_places_, no_column);
        cells_are_traced_ = origins.cells.size() == n_cells && n_placed == n_cells;
    }

    /// Writes every element of the slot into `group`, and returns the names that they got.
    Strings carry(const Slot& slot, const Node& group) const {
        Strings written;
        for (const Namesakes& element : elements_in(origins_, slot.name)) {
            const std::string& name = element.name;
            const std::string title = prefix_ + element_title(slot.name, name);
            std::vector<Namesakes> versions;
            placer_.write_or_remark({group, name, title}, [&] { versions = versions_of(slot, name, element.parts); });
            for (const Namesakes& version : versions) {
                if (version.name != name) {
                    placer_.remarks.conflict(title, fmt::format("another is kept as {}", shown(version.name)));
                }
                const Target<Node> target = placer_.free_target(group, version.name, title);
                placer_.write_or_remark(target, [&] { write(slot, version.parts, target); });
                if (group.has(target.name)) written.push_back(target.name);
            }
        }
        return written;
    }

    /// The same into a dict of the slot's name, which is made only if there is an element.
    void carry_into_dict(const Slot& slot, const Node& parent) const {
        if (!elements_in(origins_, slot.name).empty()) carry(slot, placer_.dict_in(parent, std::string(slot.name)));
    }

    /// Writes one element from its parts, or throws an InputError with the reason why it cannot.
    void write(const Slot& slot, const std::vector<Part>& parts, const Target<Node>& target) const {
        expect(is_traced(slot.rows) && is_traced(slot.columns), "{}", not_traced);
        const Part& first = parts[0];
        const auto write_as_annotation = [&](const Node& node) { return write_annotation(node, first, target); };
        if (slot.rows == Axis::genes && slot.columns == Axis::other && read_part(store_, first, write_as_annotation)) {
            return;
        }
        expect(first.field.empty(), "limpid cannot read its encoding");
        if (std::ranges::all_of(parts, [&](const Part& part) { return shape_of(part, slot).has_value(); })) {
            write_as_matrix(slot, parts, target);
            return;
        }
        expect(parts.size() == 1 && is_unchanged(slot.rows, first) && is_unchanged(slot.columns, first),
               "limpid cannot select or join rows of its encoding");
        read_part(store_, first, [&](const Node& node) { store_.copy(target.parent, target.name, node); });
    }

private:
    bool is_traced(Axis axis) const {
        if (axis == Axis::cells) return cells_are_traced_;
        return axis == Axis::other || origins_.n_genes == var_.size();
    }

    /// Of cells or genes.
    std::size_t size_of(Axis axis) const { return axis == Axis::cells ? n_cells_ : var_.size(); }

    /// Where each of a part's cells or genes is in the result.
    std::span<const std::uint32_t> places_of(Axis axis, const Part& part) const {
        if (axis == Axis::genes) return part.source->gene_places;
        return std::span(cell_places_).subspan(starts_[part.source - origins_.sources.data()], part.source->n_cells);
    }

    bool is_unchanged(Axis axis, const Part& part) const {
        return axis == Axis::other || is_every_index(places_of(axis, part), size_of(axis));
    }

    static bool is_transposed(const Part& part, const Slot& slot) {
        return part.source->genes_in_rows && slot.name == slot::layers.name;
    }

    /// Nothing unless it is a matrix or an array.
    std::optional<Extent> shape_of(const Part& part, const Slot& slot) const {
        std::optional<Extent> shape =
            read_part(store_, part, [&](const Node& node) { return store_.matrix_shape(node); });
        if (shape && is_transposed(part, slot) && shape->size() == 2) std::ranges::reverse(*shape);
        return shape;
    }

    /// What parts must share to be one element: over cells, the shape of a row, and over genes, everything.
    Extent likeness_of(const Part& part, const Slot& slot) const {
        if (slot.rows == Axis::genes) {
            Extent all(part.source->gene_places.begin(), part.source->gene_places.end());
            all.push_back(read_part(store_, part, [&](const Node& node) { return store_.digest(node); }));
            return all;
        }
        const auto shape = slot.columns == Axis::other ? shape_of(part, slot) : std::nullopt;
        return shape ? Extent(shape->begin() + 1, shape->end()) : Extent();
    }

    /// The parts in sets that are alike. The first keeps the name, and each other is called after its first input.
    std::vector<Namesakes> versions_of(const Slot& slot, const std::string& name,
                                       const std::vector<Part>& parts) const {
        if (parts.size() == 1) return {{name, parts}};
        std::vector<Namesakes> versions;
        std::vector<Extent> likenesses;
        for (const Part& part : parts) {
            Extent likeness = likeness_of(part, slot);
            const auto found = std::ranges::find(likenesses, likeness);
            if (found == likenesses.end()) {
                versions.push_back({versions.empty() ? name : fmt::format("{}_{}", name, part.source->name), {part}});
                likenesses.push_back(std::move(likeness));
            } else if (slot.rows == Axis::cells) {
                versions[found - likenesses.begin()].parts.push_back(part);
            }
        }
        return versions;
    }

    /// Arrays and data frames over genes are small, and go through memory, where a gap can be a missing value. Returns
    /// false for anything else.
    bool write_annotation(const Node& node, const Part& part, const Target<Node>& target) const {
        const auto moved = [&](const Column& column) {
            expect(column.size() == part.source->gene_places.size(), "{}", wrong_shape);
            return placed(column, part.source->gene_places, var_.size());
        };
        if (const std::optional<Column> column = store_.column(node, target.name, part.field)) {
            store_.write_column(target.parent, target.name, moved(*column));
        } else if (std::optional<Table> table = store_.whole_table(node)) {
            for (Column& own : table->columns) own = moved(own);
            table->index_stored = var_.index_stored;  // anndata refuses an index of another type
            store_.write_table(target.parent, target.name, *table, made_unique(var_.index), {});
        }
        return target.parent.has(target.name);
    }

    void write_as_matrix(const Slot& slot, const std::vector<Part>& parts, const Target<Node>& target) const {
        const Extent first = shape_of(parts[0], slot).value();
        const bool any_columns = slot.columns == Axis::other;
        const std::vector<std::uint32_t> same_columns = indices_below(any_columns ? width_of(first) : 0);
        WholeMatrix whole{.shape = any_columns ? first : Extent{0, size_of(slot.columns)}};
        whole.shape[0] = size_of(slot.rows);
        std::size_t covered = 0;
        for (const Part& part : parts) {
            const PlacedPart placed{.part = part,
                                    .rows = places_of(slot.rows, part),
                                    .columns = any_columns ? same_columns : places_of(slot.columns, part),
                                    .transposed = is_transposed(part, slot)};
            const Extent shape = shape_of(part, slot).value();
            const bool fits = shape[0] == placed.rows.size() && width_of(shape) == placed.columns.size();
            expect(fits && shape.size() == whole.shape.size(), "{}", wrong_shape);
            covered += placed.area();
            whole.parts.push_back(placed);
        }
        whole.mostly_gaps = 2 * covered < whole.shape[0] * width_of(whole.shape);
        store_.write_matrix(target.parent, target.name, whole, progress_);
        if (slot.rows == Axis::cells && parts.size() < origins_.sources.size()) {
            placer_.remarks.note(fmt::format("Some inputs lack {}, so their cells have zeros there.", target.title));
        }
    }

    static constexpr std::string_view wrong_shape = "its shape does not fit its file's cells and genes";

    Placer<Store> placer_;
    const Store& store_ = placer_.store;
    const Origins& origins_;
    std::size_t n_cells_;
    const Table& var_;
    const ProgressCallback& progress_;
    std::string prefix_;
    std::vector<std::size_t> starts_{0};      // of each source's cells among those of all
    std::vector<std::uint32_t> cell_places_;  // of each of those in the result, or no_column
    bool cells_are_traced_ = false;
};

}  // namespace limpid::io::detail
