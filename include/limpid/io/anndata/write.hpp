#pragma once

// A result as an AnnData: the data set, its extras, and the elements that it left in the inputs that it came from.

#include <string>
#include <utility>

#include <limpid/core/progress.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/anndata/aligned.hpp>
#include <limpid/io/anndata/raw.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/anndata/uns.hpp>

namespace limpid::io {
namespace detail {

/// In each slot the result's own fields come first, and the input's elements give way to them.
template <AnnDataStore Store>
class AnnDataWriter {
public:
    using Node = typename Store::Node;

    /// It borrows all.
    AnnDataWriter(const Placer<Store>& placer, const Node& root, const Dataset& data, const ProgressCallback& progress)
        : placer_(placer),
          root_(root),
          data_(data),
          progress_(progress),
          carrier_(placer, data.origins, data.obs.size(), data.var, progress) {}

    void write(const Extras& extras, const RecordMaker& record) const {
        const Strings barcodes = made_unique(data_.obs.index);
        write_frame(slot::obs, data_.obs, barcodes);
        write_frame(slot::var, data_.var, made_unique(data_.var.index));
        write_obsm(extras, barcodes);
        write_varm();
        store_.write_counts(root_, "X", data_.counts, progress_);
        write_layers(extras);
        for (const auto& [name, pairs] : extras.obsp) store_.write_counts(dict("obsp"), name, pairs, {});

        for (const Slot& slot : {slot::layers, slot::obsm, slot::obsp, slot::varm, slot::varp}) {
            carrier_.carry_into_dict(slot, root_);
        }
        for (const Namesakes& raw : elements_in(data_.origins, "")) {
            carry_raw(placer_, data_, raw.parts, root_, progress_);
        }
        write_uns(extras, record);
    }

private:
    Node dict(const std::string& slot) const { return placer_.dict_in(root_, slot); }

    /// anndata warns of names that repeat, so the `index` has none. The table's own are then the column name_input.
    void write_frame(const Slot& slot, const Table& table, const Strings& index) const {
        const auto further_columns = [&](const Node& frame) {
            Strings names;
            if (index != table.index) {
                std::string name = "name_input";
                while (frame.has(name)) name += '_';
                store_.write_column(frame, name, {name, table.index});
                names.push_back(name);
            }
            for (const auto name : carrier_.carry(slot, frame)) names.push_back(name);
            return names;
        };
        store_.write_table(root_, std::string(slot.name), table, index, further_columns);
        for (const Column& column : table.columns) {
            const std::string stored = store_.storable(column.name);
            if (stored != column.name) placer_.remarks.note_moved(element_title(slot.name, column.name), stored);
        }
    }

    /// The arrays come first, so a table of the input gives way to a result of the same name.
    void write_obsm(const Extras& extras, const Strings& barcodes) const {
        const Node obsm = dict("obsm");
        const auto free_name = [&](const std::string& name) {
            return placer_.free_target(obsm, name, element_title("obsm", name)).name;
        };
        for (const Column& array : data_.obsm.columns) store_.write_column(obsm, free_name(array.name), array);
        for (const auto& [name, array] : extras.obsm) {
            store_.write_dense(obsm, free_name(name), array.fill, {barcodes.size(), array.width}, progress_);
        }
        for (const auto& [name, table] : data_.obsm_tables) {
            store_.write_table(obsm, free_name(name), table, barcodes, {});
        }
    }

    void write_varm() const {
        for (const auto& [name, given] : data_.varm_tables) {
            check_column_lengths(given, data_.var.size());
            Table table = data_.var.with_index(made_unique(data_.var.index));
            table.columns = given.columns;
            store_.write_table(dict("varm"), name, table, table.index, {});
        }
    }

    void write_layers(const Extras& extras) const {
        const Node layers = dict("layers");
        const Extent shape{data_.obs.size(), data_.var.size()};
        for (const auto& [name, layer] : extras.sparse_layers) store_.write_counts(layers, name, layer, progress_);
        for (const auto& [name, layer] : extras.dense_layers) store_.write_dense(layers, name, layer, shape, progress_);
    }

    /// The record comes last, since it holds the remarks.
    void write_uns(const Extras& extras, const RecordMaker& record) const {
        const Node uns = dict("uns");
        Json first = extras.uns;
        if (record) first.erase(record_key);
        store_.write_json(uns, first);
        for (const Column& array : extras.uns_arrays) store_.write_column(uns, array.name, array);
        UnsCarrier<Store>(placer_, data_).carry(uns, record || uns.has(record_key) ? record_key : "");
        if (record) store_.write_json(uns, {{record_key, record(placer_.remarks)}});
    }

    Placer<Store> placer_;
    const Store& store_ = placer_.store;
    const Node& root_;
    const Dataset& data_;
    const ProgressCallback& progress_;
    Carrier<Store> carrier_;
};

}  // namespace detail

/// Fills an empty `root`. The data's sources must be the store's, and still be there. Returns the data's own remarks,
/// and those on the elements that were carried.
template <AnnDataStore Store>
Remarks write_anndata(const Store& store, const typename Store::Node& root, const Dataset& data, const Extras& extras,
                      const RecordMaker& record = {}, const ProgressCallback& progress = {}) {
    Remarks remarks = data.origins.remarks;
    detail::AnnDataWriter<Store>({store, remarks}, root, data, progress).write(extras, record);
    return remarks;
}

}  // namespace limpid::io
