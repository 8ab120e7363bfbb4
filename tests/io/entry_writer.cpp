#include <limpid/io/hdf5/entry_writer.hpp>

#include <zlib.h>

#include <limpid/io/hdf5/open.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/write.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
namespace h5 = io::h5;

/// Writes the matrix, which is handed in `per_piece` entries at a time, and three pieces to a call.
template <class Value>
void write_in_pieces(const io::Path& file, const Csr<Value>& matrix, std::size_t per_piece, bool wide_indices) {
    h5::write_file(file, [&](const h5::Node& root) {
        h5::EntryWriter writer(root, {h5::native_type<Value>(), /*entries=*/1, wide_indices});
        std::vector<h5::Entries> pieces;
        for (std::size_t first = 0; first < matrix.n_stored(); first += per_piece) {
            const std::size_t n = std::min(per_piece, matrix.n_stored() - first);
            pieces.push_back({std::span(matrix.indices).subspan(first, n), &matrix.values[first]});
            if (pieces.size() == 3) writer.append(std::exchange(pieces, {}));
        }
        writer.append(pieces);
        writer.finish(matrix.offsets);
    });
}

/// Whether HDF5's own filters give those numbers.
template <class Numbers>
bool hdf5_reads(const h5::Node& dataset, const Numbers& expected) {
    Numbers found(dataset.size());
    const hid_t type = h5::native_type<typename Numbers::value_type>();
    const bool is_read = found.empty() || H5Dread(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()) >= 0;
    return is_read && found == expected;
}

template <class Value>
void check_written_entries(std::size_t entries, bool wide_indices) {
    Random random(entries);
    Csr<Value> matrix;
    for (std::size_t j = 0; j < entries; ++j) {
        matrix.push(random.bits() % INT32_MAX, static_cast<Value>(200 * random.uniform()));
    }
    matrix.end_cell();
    const support::Folder folder;
    support::on_threads(1, [&] { write_in_pieces(folder / "a.h5", matrix, 999, wide_indices); });
    support::on_threads(3, [&] { write_in_pieces(folder / "b.h5", matrix, 5000, wide_indices); });
    CHECK(support::contents(folder / "a.h5") == support::contents(folder / "b.h5"));
    const h5::Node root = h5::detail::open_untried(folder / "a.h5");
    CHECK(hdf5_reads(root["indices"], matrix.indices));
    CHECK(hdf5_reads(root["data"], matrix.values));
    CHECK(hdf5_reads(root["indptr"], matrix.offsets));
    CHECK(H5Tget_size(*root["indices"].type()) == (wide_indices ? 8 : 4));
}

/// Whether zlib gives back the planes of `length` elements, whose bytes are 0, random, 0xff and 0 but for the last.
bool zlib_inflates_planes(std::size_t length) {
    std::vector<std::uint32_t> elements;
    for (std::size_t i = 0; i < length; ++i) elements.push_back(0x00ff0000U | Random(1, i).below(256) << 8U);
    elements.back() |= 0x01000000U;
    h5::detail::Planes planes(length, 4);
    planes.set(0, {reinterpret_cast<const char*>(elements.data()), 4 * length}, 4);
    const Buffer<char> stream = h5::detail::deflated(planes);
    std::vector<char> bytes(4 * length);
    uLongf size = bytes.size();
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                  reinterpret_cast<const Bytef*>(stream.data()), stream.size());
    return status == Z_OK && size == bytes.size() && std::ranges::equal(bytes, planes.bytes());
}

io::Dataset with_numbered_names(const Csr<>& counts) {
    return {.counts = AnyCounts(counts),
            .obs = {io::numbered("cell", counts.n_cells())},
            .var = {io::numbered("gene", counts.n_genes())}};
}

}  // namespace

TEST_CASE("HDF5 itself reads the entries that were written, and the file does not depend on how they were handed in") {
    for (const std::size_t entries : {0, 1, 4095, 4096, 4097, 20'000}) {
        check_written_entries<float>(entries, /*wide_indices=*/false);
        check_written_entries<double>(entries, /*wide_indices=*/true);
        check_written_entries<std::uint8_t>(entries, /*wide_indices=*/false);
    }
}

TEST_CASE("counts take under a quarter of their plain size in a file, and any range of cells is read back") {
    const support::Folder folder;
    const Csr<> counts = support::poisson_counts(400, 2000, 1);
    io::ResultFile(folder / "a.h5ad").write(with_numbered_names(counts));
    const h5::Node matrix = h5::open(folder / "a.h5ad")["X"];
    CHECK(H5Dget_storage_size(matrix["data"].id()) + H5Dget_storage_size(matrix["indices"].id()) <
          2 * counts.n_stored());

    const AnyCounts on_disk = io::read(folder / "a.h5ad", {.most_held = 0}).counts;
    for (const auto& [first, last] : {std::pair(0, 400), std::pair(7, 8), std::pair(3, 399), std::pair(90, 250)}) {
        const AnyCounts::Block block = on_disk.block(first, last);
        for (int cell = first; cell < last; ++cell) {
            REQUIRE(std::ranges::equal(block.genes(cell - first), counts.genes(cell)));
            REQUIRE(std::ranges::equal(block.counts(cell - first), counts.counts(cell)));
        }
    }
}

TEST_CASE("compressed counts that are too many to hold as they are, are held in 16 bits if those keep them") {
    const support::Folder folder;
    Csr<> counts = support::poisson_counts(100, 200, 1);
    const double most_held = 0.75 * io::csr_bytes(counts.n_stored(), counts.n_cells());
    for (const float last : {65'535.0F, 65'536.0F, 1.5F}) {
        counts.values.back() = last;
        io::ResultFile(folder / "a.h5ad").write(with_numbered_names(counts));
        const io::Dataset back = io::read(folder / "a.h5ad", {.most_held = most_held});
        CHECK((back.bytes_held > most_held / 2) == (last == 65'535));
        CHECK(back.bytes_held <= most_held);
        CHECK(load_cells(back.counts).values == counts.values);
        CHECK(load_cells(back.counts).indices == counts.indices);
    }
}

TEST_CASE("planes of zeros and of any length inflate in zlib") {
    for (const std::size_t length : {1, 2, 258, 259, 260, 516, 517, 518, 4096, 65'536, 70'000}) {
        CAPTURE(length);
        CHECK(zlib_inflates_planes(length));
    }
}
